//! Calls every tool with generated arguments. Each answer must fit the output schema, or be the caller's to fix.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Trial, arguments::Generator};
use crate::peer::{Calls, excerpt};

pub(super) async fn run(trial: &Trial) -> Result<String> {
    let (store, mut generator) = (trial.store().await?, Generator::new(trial.random(0)));
    let mut server = trial.server.over_stdio(&store).await?;
    let story = trial.server.tell_story_to(&mut server, "a story").await?;
    for (tool, arguments) in trial.server.all_readings(&story)? {
        generator.learn("", &server.succeed(tool, &arguments).await?);
    }
    let tools = (trial.server.tools)();
    let outputs = tools.iter().map(|tool| jsonschema::validator_for(&tool.definition["outputSchema"]));
    let outputs: Vec<_> = outputs.collect::<Result<_, _>>().map_err(|fault| anyhow!("{fault}"))?;

    let (rounds, mut successes, mut reached, mut codes) = (trial.size(25, 600), 0, BTreeSet::new(), BTreeSet::new());
    for (tool, output) in tools.iter().zip(&outputs).cycle().take(rounds * tools.len()) {
        let arguments = generator.arguments(tool);
        let call = || format!("{} {}", tool.name, excerpt(&arguments));
        match server.call(tool.name, &arguments).await.with_context(call)? {
            Ok(reply) => {
                if let Err(fault) = output.validate(&reply) {
                    bail!("{} gave what its schema forbids: {}", call(), excerpt(&fault));
                }
                // One item of a list can fail alone.
                ensure!(!reply.to_string().contains(r#""category":"fatal""#), "{} gave {}", call(), excerpt(&reply));
                generator.learn("", &reply);
                successes += 1;
                reached.insert(tool.name);
            }
            Err(error) => {
                ensure!(error["category"] == "user_fixable", "{} gave {error}", call());
                codes.insert(error["code"].to_string());
            }
        }
    }
    let log = server.close().await?;
    ensure!(!log.contains("panic"), "{log}");
    for command in trial.server.audits {
        let outcome = trial.server.run(&store, &[command]);
        ensure!(outcome.code == 0, "afterwards `{command}` fails: {}", excerpt(&outcome.stdout));
    }
    let calls = rounds * tools.len();
    ensure!(successes * 10 > calls, "only {successes} of {calls} calls got past the checks of their arguments");
    Ok(format!(
        "{calls} calls: {successes} succeeded, in {} of {} tools, and the rest gave {} user-fixable codes",
        reached.len(),
        tools.len(),
        codes.len()
    ))
}
