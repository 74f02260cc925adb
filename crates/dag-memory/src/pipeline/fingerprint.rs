//! Tells a resumed run whether a stage is still the one that ran.

use std::collections::HashMap;

use mcp_core::digest;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::read::yaml::Node;
use super::{Pipeline, Shell, Stage, StageKind};

const HEX_DIGITS: usize = 32;
/// The keys that say how long a stage may try, and not what it does.
const LIMITS: [&str; 5] = ["max_rounds", "max_turns", "retries", "retry_delay", "timeout"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    /// Of the stage's definition and the inputs that it reads.
    pub(crate) own: String,
    /// The same, less the stage's limits, if it sets any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    work: Option<String>,
    /// For an approval, of every stage below it too, since those are what is being approved.
    pub(crate) guarded: Option<String>,
}

/// Hashes of a stage as written, which ignore layout, comments and the order of keys.
#[derive(Debug, Default)]
pub(super) struct Definition {
    whole: String,
    /// `None` if it sets no limit.
    without_limits: Option<String>,
}

impl Fingerprint {
    /// Whether the two differ in nothing but limits. Raising `max_rounds` must not repeat the finished rounds.
    pub(crate) fn is_same_work(&self, other: &Self) -> bool {
        self.own == other.own || self.work.as_ref().unwrap_or(&self.own) == other.work.as_ref().unwrap_or(&other.own)
    }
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
            let own = hash(&(&stage.definition.whole, &read));
            let work = stage.definition.without_limits.as_ref().map(|definition| hash(&(definition, &read)));
            let mut below: Vec<&String> = stage.needed_by.iter().map(|&next| &with_all_below[next]).collect();
            below.sort_unstable();
            with_all_below[position] = hash(&(&own, below));
            let guarded = (stage.kind() == StageKind::Approval).then(|| with_all_below[position].clone());
            fingerprints[position] = Fingerprint { own, work, guarded };
        }
        fingerprints
    }
}

/// Of the stage that `node` holds, with the programs that its agent's name and its shell stand for.
pub(super) fn definition(node: &Node, stage: &Stage) -> Definition {
    let program = stage.agent().map(|agent| (&agent.command, agent.adapter.as_str()));
    let mut written = node.canonical();
    let remove = |written: &mut Value, name: &str| written.as_object_mut()?.shift_remove(name);
    remove(&mut written, "description");
    if let (Shell::Program(words), true) = (&stage.shell, stage.has_script() && written.is_object()) {
        remove(&mut written, "shell");
        written["shell"] = words.clone().into();
    }
    let whole = hash(&(&written, program));
    let limits = LIMITS.iter().filter_map(|name| remove(&mut written, name)).count();
    let without_limits = (limits > 0).then(|| hash(&(&written, program)));
    Definition { whole, without_limits }
}

fn hash(value: &impl Serialize) -> String {
    digest::fingerprint(value)[..HEX_DIGITS].to_owned()
}
