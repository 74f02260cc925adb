//! The three routes to a model, against loopback servers and stand-in programs.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, StatusCode, Uri};
use mcp_core::model::{Model, ModelError, ModelErrorKind as Kind, ModelSettings, Question};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
struct Vote {
    #[schemars(length(max = 10))]
    position: String,
    #[serde(default)]
    conditions: Vec<Condition>,
}

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
struct Condition {
    #[schemars(range(max = 9))]
    weight: u8,
}

const YES: &str = r#"{"position": "yes"}"#;
/// Cargo sets this variable for every test, which makes it a key that is no secret.
const KEY: (&str, &str) = ("CARGO_PKG_NAME", "mcp-core");

fn question() -> Question {
    Question::new("Ship it?", schemars::schema_for!(Vote)).instructions("Be careful.")
}

fn model(settings: &str) -> Model {
    Model::new(toml::from_str(settings).unwrap())
}

fn assert_fails(result: Result<Vote, ModelError>, kind: Kind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "wanted {kind:?} and {words:?}: {error:?}");
}

/// A status, the value of `retry-after` and a body.
type Reply = (u16, &'static str, Value);

fn anthropic(stop_reason: &str, text: &str) -> Reply {
    let content =
        json!([{ "type": "thinking", "thinking": "{\"position\": \"no\"}" }, { "type": "text", "text": text }]);
    (200, "", json!({ "type": "message", "content": content, "stop_reason": stop_reason }))
}

fn openai(finish_reason: &str, text: &str) -> Reply {
    (
        200,
        "",
        json!({ "choices": [{ "message": { "content": text, "refusal": null }, "finish_reason": finish_reason }] }),
    )
}

fn failure(status: u16, message: &str) -> Reply {
    (status, "0", json!({ "error": { "message": message } }))
}

/// Gives its replies in turn, and then hangs.
struct Api {
    model: Model,
    requests: Arc<Mutex<Vec<(Uri, HeaderMap, Value)>>>,
}

impl Api {
    async fn start(provider: &str, more_settings: &str, replies: Vec<Reply>) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (seen, replies) = (requests.clone(), Arc::new(Mutex::new(VecDeque::from(replies))));
        let answer = move |uri: Uri, headers: HeaderMap, axum::Json(body): axum::Json<Value>| {
            seen.lock().unwrap().push((uri, headers, body));
            let reply = replies.lock().unwrap().pop_front();
            async move {
                let Some((status, pause, body)) = reply else { return std::future::pending().await };
                (
                    StatusCode::from_u16(status).unwrap(),
                    [("retry-after", pause), ("location", "/moved")],
                    axum::Json(body),
                )
            }
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        let base = format!("type = 'api'\nprovider = '{provider}'\nmodel = 'm'\nbase_url = 'http://{address}/v1/'");
        Self { model: model(&format!("{base}\n{more_settings}")), requests }
    }

    async fn ask(&self) -> Result<Vote, ModelError> {
        self.model.ask(&question()).await
    }

    fn request_count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

fn assert_closed_and_unbounded(schema: &Value) {
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(schema["$defs"]["Condition"]["additionalProperties"], false);
    for keyword in ["maxLength", "maximum", "minimum", "format", "default", "$schema"] {
        assert!(!schema.to_string().contains(keyword), "{keyword} in {schema}");
    }
}

#[tokio::test]
async fn the_anthropic_route_keeps_to_its_contract() {
    let api = Api::start("anthropic", &format!("api_key_env = '{}'", KEY.0), vec![anthropic("end_turn", YES)]).await;
    assert_eq!(api.ask().await.unwrap().position, "yes");
    let (uri, headers, body) = api.requests.lock().unwrap().remove(0);
    assert_eq!(uri, "/v1/messages");
    assert_eq!([&headers["x-api-key"], &headers["anthropic-version"]], [KEY.1, "2023-06-01"]);
    assert_eq!(keys(&body), ["model", "max_tokens", "messages", "output_config", "system"]);
    assert_eq!(body["messages"], json!([{ "role": "user", "content": "Ship it?" }]));
    assert_eq!(body["output_config"]["format"]["type"], "json_schema");
    assert_closed_and_unbounded(&body["output_config"]["format"]["schema"]);
}

#[tokio::test]
async fn the_openai_route_keeps_to_its_contract() {
    let reply = openai("stop", r#"{"position": "yes", "conditions": null}"#);
    let api = Api::start("openai", &format!("api_key_env = '{}'\nmax_output_tokens = 99", KEY.0), vec![reply]).await;
    assert_eq!(api.ask().await.unwrap(), Vote { position: "yes".into(), conditions: vec![] });
    let (uri, headers, body) = api.requests.lock().unwrap().remove(0);
    assert_eq!((uri.path(), headers["authorization"].to_str().unwrap()), ("/v1/chat/completions", "Bearer mcp-core"));
    assert_eq!(keys(&body), ["model", "messages", "response_format", "max_tokens"]);
    let format = &body["response_format"]["json_schema"];
    assert_eq!((&format["strict"], &format["schema"]["required"]), (&json!(true), &json!(["position", "conditions"])));
    assert_eq!(format["schema"]["properties"]["conditions"]["anyOf"][1], json!({ "type": "null" }));
    assert_closed_and_unbounded(&format["schema"]);
}

#[tokio::test]
async fn no_key_goes_to_an_address_unless_the_settings_name_it() {
    let api = Api::start("openai", "", vec![openai("stop", YES)]).await;
    api.ask().await.unwrap();
    assert!(!api.requests.lock().unwrap()[0].1.contains_key("authorization"));

    let api = Api::start("openai", "api_key_env = 'NO_SUCH_VARIABLE'", vec![]).await;
    assert_eq!(api.model.check().unwrap_err().kind(), Kind::NotSetUp);
    assert_fails(api.ask().await, Kind::NotSetUp, "NO_SUCH_VARIABLE is not set");
    assert_eq!(api.request_count(), 0);
}

#[tokio::test]
async fn a_reply_that_is_no_answer_is_an_error_with_the_providers_words_and_is_not_retried() {
    let refusal =
        json!({ "choices": [{ "message": { "content": null, "refusal": "Not this." }, "finish_reason": "stop" }] });
    let capped =
        json!({ "error": { "message": "Paused.", "details": { "error_code": "enforced_spend_limit_reached" } } });
    let no_quota = json!({ "error": { "message": "Check your plan.", "type": "insufficient_quota" } });
    for (provider, reply, kind, words) in [
        ("anthropic", anthropic("max_tokens", YES), Kind::Truncated, "max_tokens"),
        ("anthropic", anthropic("schema_enforcement_failed", YES), Kind::Malformed, "schema_enforcement_failed"),
        ("anthropic", failure(404, "model: m"), Kind::Rejected, "retired"),
        ("anthropic", anthropic("refusal", "I will not."), Kind::Refused, "I will not."),
        ("anthropic", anthropic("end_turn", " "), Kind::Empty, "empty"),
        ("anthropic", anthropic("end_turn", "{}"), Kind::Malformed, "missing field `position`"),
        ("anthropic", (429, "", capped), Kind::Rejected, "Paused."),
        ("anthropic", failure(401, "bad key mcp-core\u{1b}[2J"), Kind::Rejected, "401: bad key [key] [2J"),
        ("anthropic", failure(307, "moved"), Kind::Rejected, "307"),
        ("anthropic", openai("stop", YES), Kind::Malformed, "not one of Anthropic's"),
        ("openai", openai("length", YES), Kind::Truncated, "finish_reason: length"),
        ("openai", openai("stop", r#"{"conditions": [{"weight": 1}, {"#), Kind::Truncated, "stops inside"),
        ("openai", openai("content_filter", ""), Kind::Refused, "content_filter"),
        ("openai", (200, "", refusal), Kind::Refused, "Not this."),
        ("openai", openai("stop", "Sure!"), Kind::Malformed, "Sure!"),
        ("openai", openai("stop", r#"{"position": 1}"#), Kind::Malformed, "expected a string"),
        ("openai", (429, "", no_quota), Kind::Rejected, "Check your plan."),
        ("openai", (404, "", json!({ "error": "model 'm' not found" })), Kind::Rejected, "model 'm' not found"),
        ("openai", (200, "", json!({ "error": { "code": 402, "message": "Top up." } })), Kind::Rejected, "Top up."),
        ("openai", (200, "", json!("<html>")), Kind::Malformed, "Check `base_url`"),
    ] {
        let api = Api::start(provider, &format!("api_key_env = '{}'", KEY.0), vec![reply]).await;
        assert_fails(api.ask().await, kind, words);
        assert_eq!(api.request_count(), 1, "{words}");
    }
}

#[tokio::test]
async fn a_prompt_that_the_server_cut_silently_is_an_error() {
    let mut reply = openai("stop", YES);
    reply.2["usage"] = json!({ "prompt_tokens": 2048 });
    let api = Api::start("openai", "", vec![reply]).await;
    let long = Question::new("word ".repeat(5000), schemars::schema_for!(Vote));
    assert_fails(api.model.ask(&long).await, Kind::Truncated, "read only 2048 tokens");
}

#[tokio::test]
async fn a_cut_prompt_that_has_few_spaces_shows_when_a_longer_one_counts_the_same() {
    let counted = |tokens: u32, fingerprint: &str| {
        let mut reply = openai("stop", YES);
        reply.2["usage"] = json!({ "prompt_tokens": tokens });
        reply.2["system_fingerprint"] = fingerprint.into();
        reply
    };
    let dense = Question::new("连接池".repeat(3000), schemars::schema_for!(Vote));
    for (replies, is_whole) in [
        (vec![counted(5002, "fp_ollama"), counted(5002, "fp_ollama")], false),
        (vec![counted(2050, ""), counted(2050, "")], false),
        (vec![counted(5002, "fp_ollama"), counted(5011, "fp_ollama")], true),
        (vec![counted(4090, "fp_ollama"), counted(2050, "fp_ollama")], true),
        (vec![counted(4090, ""), failure(400, "too long")], true),
        (vec![counted(5002, "")], true),
    ] {
        let (requests, api) = (replies.len(), Api::start("openai", "", replies).await);
        let reply = api.model.ask::<Vote>(&dense).await.map(drop).map_err(|error| error.kind());
        assert_eq!((reply, api.request_count()), (if is_whole { Ok(()) } else { Err(Kind::Truncated) }, requests));
    }
}

#[tokio::test]
async fn a_server_that_wants_the_limits_new_name_gets_it() {
    let replies = vec![failure(400, "Use 'max_completion_tokens' instead."), openai("stop", YES)];
    let api = Api::start("openai", "max_output_tokens = 99", replies).await;
    api.ask().await.unwrap();
    let body = api.requests.lock().unwrap().remove(1).2;
    assert_eq!(json!([body["max_tokens"], body["max_completion_tokens"]]), json!([null, 99]));
}

#[tokio::test]
async fn passing_failures_are_retried_until_the_retries_run_out() {
    let mut replies: Vec<_> = [408, 409, 429, 500, 529].map(|status| failure(status, "Overloaded")).into();
    replies.push(anthropic("end_turn", YES));
    let api = Api::start("anthropic", "max_retries = 5", replies.clone()).await;
    assert_eq!((api.ask().await.unwrap().position.as_str(), api.request_count()), ("yes", 6));

    let api = Api::start("anthropic", "", replies).await;
    assert_fails(api.ask().await, Kind::Unavailable, "500: Overloaded");
    assert_eq!(api.request_count(), 4);
}

#[tokio::test]
async fn retry_after_is_waited_out_or_handed_to_the_caller() {
    let api = Api::start("openai", "", vec![(429, "1", json!({})), openai("stop", YES)]).await;
    let start = Instant::now();
    api.ask().await.unwrap();
    assert!(start.elapsed() >= Duration::from_secs(1));

    let api = Api::start("openai", "", vec![(429, "3600", json!({}))]).await;
    let error = api.ask().await.unwrap_err();
    assert_eq!((error.is_retryable(), error.retry_after()), (true, Some(Duration::from_secs(3600))));
}

#[tokio::test]
async fn a_silent_server_meets_the_time_limit_or_the_cancellation() {
    assert_fails(Api::start("openai", "timeout_secs = 1", vec![]).await.ask().await, Kind::TimedOut, "timeout_secs");

    let (api, token) = (Api::start("openai", "", vec![]).await, CancellationToken::new());
    let cancellable = question().cancel_on(token.clone());
    let (result, ()) = tokio::join!(api.model.ask(&cancellable), async { token.cancel() });
    assert_fails(result, Kind::Cancelled, "cancelled");
}

#[tokio::test]
async fn a_server_that_is_down_is_named_without_its_password() {
    // Bound but not listening, so the port stays ours and refuses connections.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    let base = "type = 'api'\nprovider = 'openai'\nmodel = 'm'\nmax_retries = 0";
    let result = model(&format!("{base}\nbase_url = 'http://me:secret@{address}'")).ask(&question()).await;
    assert_fails(result, Kind::Unavailable, &format!("to http://{address}/v1/chat/completions failed"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_program_gets_the_prompt_its_environment_and_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"cat > prompt; printf '{"position": "%s %s"}' "$A" "$B""#;
    let model = model(&format!("type = 'command'\ncommand = ['sh', '-c', '''{script}''']\nenv = {{ A = 'a' }}"));
    let vote: Vote = model.ask(&question().env("B", "b").current_dir(folder.path())).await.unwrap();
    assert_eq!(vote.position, "a b");
    let prompt = std::fs::read_to_string(folder.path().join("prompt")).unwrap();
    assert!(prompt.starts_with("Be careful.\n\nShip it?\n\n") && prompt.contains(r#""required":["position"]"#));
}

#[cfg(unix)]
#[tokio::test]
async fn a_programs_answer_is_its_last_json_object() {
    for printed in [
        "Say {\"position\": \"no\"}? Use {braces}.\n```json\n{\"position\": \"yes\", \"conditions\": [{\"weight\": 1}]}\n```\nBye",
        r#"The form is {"position": <yes or no>}, so: {"position": "yes"}"#,
        "A false start: {\"position\": no\n{\"position\": \"yes\"}",
        r#"{"type": "result", "is_error": false, "result": "So: {\"position\": \"yes\"}"}"#,
        r#"{"type": "result", "result": "", "structured_output": {"position": "yes"}}"#,
        r#"{"response": "{\"position\": \"yes\"}", "stats": {}}"#,
    ] {
        let vote: Vote = Model::new(ModelSettings::command(["printf", "%s", printed])).ask(&question()).await.unwrap();
        assert_eq!(vote.position, "yes", "{printed}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_broken_answer_does_not_give_way_to_another_object() {
    for broken in [
        r#"{"position": "no", "why": "It calls "rm" on the home folder"}"#,
        "{\"position\": \"no\", \"why\": \"two\nlines\"}",
        r#"{"position": "no", "why": oops, "quoted": {"position": "yes"}}"#,
        "{'position': 'no'}",
        "{position: no}",
    ] {
        let printed = format!("The diff adds {YES}, which is wrong.\n{broken}");
        let reply = Model::new(ModelSettings::command(["printf", "%s", &printed])).ask(&question()).await;
        assert_fails(reply, Kind::Malformed, "is not valid JSON");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_program_that_gives_no_answer_is_an_error_with_its_own_words() {
    for (script, kind, words) in [
        ("echo Please log in >&2", Kind::Empty, "Please log in"),
        ("echo Usage limit reached", Kind::Rejected, "is at its usage limit: Usage limit reached"),
        (r#"echo '{"position": "yes"}'; echo Broke >&2; exit 3"#, Kind::ProgramFailed, "exited with code 3: Broke"),
        (r#"echo '{"position": "no"} {"position": "ye'"#, Kind::Truncated, "stops inside"),
        (r#"echo '{"subtype": "success", "is_error": true, "result": "API Error"}'"#, Kind::ProgramFailed, "API Error"),
    ] {
        assert_fails(Model::new(ModelSettings::command(["sh", "-c", script])).ask(&question()).await, kind, words);
    }
    let slow = model("type = 'command'\ncommand = ['sleep', '600']\ntimeout_secs = 1");
    assert_fails(slow.ask(&question()).await, Kind::TimedOut, "timed out after 1s");
    let missing = Model::new(ModelSettings::command(["no-such-agent"]));
    assert_eq!(missing.check().unwrap_err().kind(), Kind::NotSetUp);
    assert_fails(missing.ask(&question()).await, Kind::NotSetUp, "`no-such-agent` was not found");
}

#[cfg(unix)]
#[tokio::test]
async fn a_secret_that_a_failing_program_prints_is_not_in_the_error() {
    let script = r#"echo "bad key $API_KEY at $DB in $REGION" >&2; exit 1"#;
    let env = "env = { API_KEY = 'sk-open-sesame', REGION = 'eu-west-1' }";
    let model = model(&format!("type = 'command'\ncommand = ['sh', '-c', '{script}']\n{env}"));
    let result = model.ask(&question().env("DB", "postgres://ann:hunter2@db/team")).await;
    assert_fails(result, Kind::ProgramFailed, "bad key [key] at postgres://ann:[key]@db/team in eu-west-1");
}

#[test]
fn faulty_settings_say_what_to_change() {
    for (settings, words) in [
        ("type = 'api'\nmodel = 'm'", "needs `provider`"),
        ("type = 'api'\nprovider = 'openai'", "needs the `model`"),
        ("type = 'api'\nbase_url = 'localhost:11434'", "`base_url` must be an address"),
        ("type = 'api'\napi_key_env = 'sk-123'", "not the key itself"),
        ("type = 'api'\napi_key = 'x'", "unknown field `api_key`"),
        ("type = 'command'\ncommand = ['claude', '--tools', 'Read,Bash']", "cannot have `Bash`"),
        ("type = 'command'\ncommand = ['claude', '-p', '--allowedTools=Edit']", "cannot have `Edit`"),
        ("type = 'command'\ncommand = ['claude', '--tools', 'default']", "cannot have `default`"),
        ("type = 'command'\ncommand = ['claude', '--permission-mode', 'auto']", "`auto` would let"),
        ("type = 'command'\ncommand = ['claude', '--setting-sources', 'user,project']", "folder's own settings"),
        ("type = 'command'\ncommand = ['/opt/claude.exe', '--plugin-dir', 'x']", "With `--plugin-dir`"),
        ("type = 'command'\ncommand = ['npx', '-y', '@openai/codex@1', 'exec', '--full-auto']", "With `--full-auto`"),
        ("type = 'command'\ncommand = ['codex', 'exec', '-s', 'workspace-write']", "`workspace-write` would let"),
        ("type = 'command'\ncommand = ['codex', '-c', 'mcp_servers.x.command=\"y\"']", "mcp_servers.x.command"),
        ("type = 'command'\ncommand = ['env', 'A=b', 'gemini', '-y']", "With `--yolo`"),
        ("type = 'command'\ncommand = ['gemini', '--approval-mode=plan']", "`plan` would let"),
        ("type = 'command'\ncommand = ['bash', '-lc', 'cd x && A=b claude -p']", "through a shell"),
        ("type = 'command'\ncommand = []", "needs `command`"),
        ("type = 'command'\ncommand = ['a']\nmodel = 'm'", "`model` has no meaning"),
        ("type = 'command'\ncommand = ['a']\ntimeout_secs = 0", "`timeout_secs` must be"),
    ] {
        let error = toml::from_str::<ModelSettings>(settings).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
}
