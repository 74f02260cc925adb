//! Tells a resumed run whether a stage is still the one that ran. Fingerprints are stored, so a change to how they are
//! made would have every run of an earlier version start again from its first stage.

use std::collections::HashMap;

use mcp_core::digest;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::yaml::Node;
use super::{Agent, Pipeline, StageKind};

const HEX_DIGITS: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    /// Of the stage's definition and the inputs that it reads.
    pub(crate) own: String,
    /// For an approval, of every stage below it too, since those are what is being approved.
    pub(crate) guarded: Option<String>,
}

impl Pipeline {
    pub(crate) fn fingerprints(&self, inputs: &Map<String, Value>) -> Vec<Fingerprint> {
        // An input can be megabytes, so it is hashed once however many stages read it.
        let inputs: HashMap<&String, String> =
            inputs.iter().map(|(name, value)| (name, hash(&value.to_string()))).collect();
        let mut with_all_below = vec![String::new(); self.stages.len()];
        let mut fingerprints = vec![Fingerprint::default(); self.stages.len()];
        for &position in self.order.iter().rev() {
            let stage = &self.stages[position];
            let read: Vec<_> = stage.reads_inputs.iter().map(|name| inputs.get(name)).collect();
            let own = hash(&(&stage.definition, read));
            let mut below: Vec<&String> = stage.needed_by.iter().map(|&next| &with_all_below[next]).collect();
            below.sort_unstable();
            with_all_below[position] = hash(&(&own, below));
            let guarded = (stage.kind() == StageKind::Approval).then(|| with_all_below[position].clone());
            fingerprints[position] = Fingerprint { own, guarded };
        }
        fingerprints
    }
}

/// A hash of the stage that `node` holds, with the program that its agent's name stands for.
pub(super) fn definition(node: &Node, agent: Option<&Agent>) -> String {
    let mut written = node.canonical();
    if let Some(keys) = written.as_object_mut() {
        keys.shift_remove("description");
    }
    hash(&(written, agent.map(|agent| (&agent.command, agent.adapter.as_str()))))
}

fn hash(value: &impl Serialize) -> String {
    digest::fingerprint(value)[..HEX_DIGITS].to_owned()
}
