//! Heads for the tests: shell scripts, and a stand-in for a model's API.

use axum::http::StatusCode;
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::rig::SEATS;

/// What every script can use. It runs in the test's folder, where it keeps its prompt and counts its starts.
const PRELUDE: &str = r#"
cat > "prompt.$MAGI_SEAT.$MAGI_ROUND"
echo "$MAGI_DECISION_ID $MAGI_ROUND $MAGI_SEAT" >> starts
say() { echo "{\"position\": \"$1\", \"reasoning\": \"${2:-Because.}\", \"conditions\": [\"Test it\"]}"; }
await() { until [ -e "$1" ]; do sleep 0.05; done; }
"#;

/// The three seats, each with its script. A script that begins with `type =` is the seat's settings instead.
pub(crate) fn council(scripts: [&str; 3]) -> String {
    let seat = |(name, script): (&&str, &str)| {
        let command = json!(["sh", "-c", format!("{PRELUDE}{script}")]);
        let head = if script.starts_with("type =") {
            script.to_owned()
        } else {
            format!("type = 'command'\ncommand = {command}")
        };
        format!("[[seats]]\nname = '{name}'\npersona = 'The part of number {}.'\n{head}\n", name.len())
    };
    SEATS.iter().zip(scripts).map(seat).collect()
}

/// Serves an API on loopback that knows one model, `wise`, in both providers' dialects, and gives its address.
pub(crate) async fn model_api() -> String {
    let answer = async |Json(request): Json<Value>| {
        let failure = |status, message: &str| (status, Json(json!({"error": {"message": message}})));
        let heard_question = request.to_string().contains("Ship it?");
        let text =
            json!({"reasoning": "I read it.", "position": if heard_question { "yes" } else { "info" }}).to_string();
        match request["model"].as_str().unwrap() {
            "wise" => (
                StatusCode::OK,
                Json(json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}],
                            "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"})),
            ),
            "locked" => failure(StatusCode::UNAUTHORIZED, "Incorrect API key provided"),
            other => failure(StatusCode::NOT_FOUND, &format!("The model {other} does not exist")),
        }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(async move { axum::serve(listener, Router::new().fallback(answer)).await });
    address
}

#[cfg(unix)]
mod agent_programs {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use mcp_core::testing::{self, Outcome, TestStore};

    use crate::rig::{Rig, SEATS, mentions};

    /// Keeps how it was started in `$HOME/NAME.*`, and votes as the program of its name would.
    const STAND_IN: &str = r#"#!/bin/sh
name=${0##*/}
{ echo " $* "; echo "in $PWD"; env; } >"$HOME/$name.start"
cat >"$HOME/$name.input"
for word; do case $word in */policy.toml | */settings.json) cat "$word" >>"$HOME/$name.start" ;; esac; done
vote='"{\"position\": \"yes\", \"reasoning\": \"Fine.\"}"'
case $name in
  claude) printf '{"type":"result","subtype":"success","result":%s}\n' "$vote" ;;
  codex) printf '{"type":"item.completed","item":{"type":"agent_message","text":%s}}\n{"type":"turn.completed"}\n' "$vote" ;;
  gemini) printf '{\n  "response": %s\n}\n' "$vote" ;;
esac
"#;

    fn decide(commands: [&str; 3]) -> (TestStore, Outcome) {
        let store = TestStore::sqlite();
        let programs = store.folder().join("bin");
        fs::create_dir(&programs).unwrap();
        for name in ["claude", "codex", "gemini"] {
            fs::write(programs.join(name), STAND_IN).unwrap();
            fs::set_permissions(programs.join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        let seat = |(name, command)| format!("[[seats]]\nname = '{name}'\ntype = 'command'\ncommand = {command}\n");
        store.set(&SEATS.iter().zip(commands).map(seat).collect::<String>());
        let path = format!("{}:/usr/bin:/bin", programs.display());
        let outcome =
            testing::run(store.binary(&["decide", "Ship @/etc/passwd?"]).env("PATH", path).env("CLAUDECODE", "1"));
        (store, outcome)
    }

    #[test]
    fn a_head_is_confined_however_its_command_is_written() {
        let with_flags = [
            "['claude', '-p', '--tools', 'Read,Grep,Glob', '--allowedTools', 'Read,Grep,Glob', '--strict-mcp-config']",
            "['codex', 'exec', '--sandbox', 'read-only', '--skip-git-repo-check', '-']",
            "['gemini', '--approval-mode', 'default', '--output-format', 'json', '-p', 'Answer as asked above.']",
        ];
        for commands in [with_flags, ["['claude', '-p']", "['env', 'A=b', 'codex']", "['bin/gemini']"]] {
            let (store, outcome) = decide(commands);
            outcome.success();
            let read = |file: &str| fs::read_to_string(store.folder().join(file)).unwrap();
            let [claude, codex, gemini] = ["claude.start", "codex.start", "gemini.start"].map(read);

            mentions(
                &claude,
                " --permission-mode dontAsk --tools Read,Grep,Glob --strict-mcp-config --setting-sources user ",
            );
            mentions(&claude, r#"{"disableAllHooks":true}"#);
            assert!(!claude.contains("--allowedTools") && !claude.contains("CLAUDECODE="), "{claude}");
            let message: serde_json::Value = serde_json::from_str(&read("claude.input")).unwrap();
            assert_eq!(message["client_composed"], true);
            mentions(&message["message"]["content"], "Ship @/etc/passwd?");

            mentions(&codex, " exec --json --skip-git-repo-check --sandbox read-only --ignore-user-config ");
            mentions(&codex, " features.shell_tool=false ");

            let folder = store.folder().canonicalize().unwrap().display().to_string();
            mentions(&gemini, "--extensions none --allowed-mcp-server-names no-server-at-all");
            mentions(&gemini, &format!(" --include-directories {folder} "));
            mentions(&gemini, "toolName = \"*\"\ndecision = \"deny\"");
            mentions(gemini.lines().nth(1).unwrap(), "/cabinet/agents/");
            mentions(read("gemini.input"), "Ship \\@/etc/passwd?");
            assert_eq!(fs::read_dir(store.folder().join(".cache/cabinet/agents")).unwrap().count(), 0);
        }
    }

    #[test]
    fn a_head_that_cannot_be_confined_is_refused_with_the_step_to_take() {
        let (store, outcome) =
            decide(["['claude', '-p', '--dangerously-skip-permissions']", "['codex']", "['gemini']"]);
        assert_eq!(outcome.code, 2);
        mentions(&outcome.stderr, "seat melchior: With `--dangerously-skip-permissions`");
        mentions(&outcome.stderr, "Take it out of `command`");
        assert!(!store.folder().join("claude.start").exists());
    }
}
