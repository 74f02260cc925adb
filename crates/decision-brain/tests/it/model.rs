//! A model reads sources and words briefs, by each of the three routes. The models here are stand-ins.

mod planning;
mod reading;
mod wording;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::http::{StatusCode, Uri};
use decision_brain::{Brain, Config, Embeddings};
use mcp_core::testing::TestStore;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy)]
enum Route {
    Anthropic,
    OpenAi,
    Program,
}

const ROUTES: &[Route] =
    if cfg!(unix) { &[Route::Anthropic, Route::OpenAi, Route::Program] } else { &[Route::Anthropic, Route::OpenAi] };

#[derive(Debug, Clone)]
enum Reply {
    Whole(Value),
    CutOff,
    /// A failure that no retry cures.
    Denied,
    /// A failure that the APIs' clients retry.
    Busy,
    Silence,
}

/// Gives its replies in turn, and is denied once they run out.
struct StandIn {
    settings: String,
    folder: tempfile::TempDir,
    requests: Arc<Mutex<Vec<String>>>,
}

impl StandIn {
    async fn start(route: Route, replies: impl IntoIterator<Item = Reply>) -> Self {
        let (folder, requests) = (tempfile::tempdir().unwrap(), Arc::default());
        let replies: VecDeque<_> = replies.into_iter().collect();
        let settings = match route {
            Route::Anthropic => serve("anthropic", replies, Arc::clone(&requests)).await,
            Route::OpenAi => serve("openai", replies, Arc::clone(&requests)).await,
            Route::Program => program(folder.path(), replies),
        };
        Self { settings, folder, requests }
    }

    async fn brain(&self, store: &TestStore) -> Brain {
        let mut config = config(store);
        config.settings.model = Some(toml::from_str(&self.settings).unwrap());
        Brain::open(config).await.unwrap()
    }

    /// All that it was sent, one text for each question.
    fn prompts(&self) -> Vec<String> {
        let written =
            (0..).map_while(|index| std::fs::read_to_string(self.folder.path().join(format!("prompt-{index}"))).ok());
        written.chain(self.requests.lock().unwrap().clone()).collect()
    }
}

fn config(store: &TestStore) -> Config {
    let mut config = Config::new(store.location().clone());
    (config.settings.embeddings, config.settings.venture) = (Embeddings::Off, Some("Tern".into()));
    config
}

async fn serve(provider: &str, replies: VecDeque<Reply>, requests: Arc<Mutex<Vec<String>>>) -> String {
    let replies = Arc::new(Mutex::new(replies));
    let answer = move |uri: Uri, body: String| {
        requests.lock().unwrap().push(body);
        let reply = replies.lock().unwrap().pop_front().unwrap_or(Reply::Denied);
        async move {
            let message = |text: String, [anthropic, openai]: [&str; 2]| match uri.path() {
                "/v1/messages" => json!({ "content": [{ "type": "text", "text": text }], "stop_reason": anthropic }),
                "/v1/chat/completions" => {
                    json!({ "choices": [{ "message": { "content": text }, "finish_reason": openai }] })
                }
                path => panic!("nothing is at {path}"),
            };
            let (status, body) = match reply {
                Reply::Whole(answer) => (StatusCode::OK, message(answer.to_string(), ["end_turn", "stop"])),
                // What got through is valid by itself, which is how other tools come to take it for "no facts".
                Reply::CutOff => (StatusCode::OK, message(r#"{"facts": []}"#.into(), ["max_tokens", "length"])),
                Reply::Denied => (StatusCode::UNAUTHORIZED, json!({ "error": { "message": "no such key" } })),
                Reply::Busy => (StatusCode::TOO_MANY_REQUESTS, json!({ "error": { "message": "slow down" } })),
                Reply::Silence => std::future::pending().await,
            };
            (status, [("retry-after", "0")], axum::Json(body))
        }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    format!("type = 'api'\nprovider = '{provider}'\nmodel = 'stand-in'\nbase_url = 'http://{address}/v1'")
}

fn program(folder: &std::path::Path, replies: VecDeque<Reply>) -> String {
    for (index, reply) in replies.into_iter().enumerate() {
        let output = match reply {
            Reply::Whole(answer) => format!("Here you are:\n```json\n{answer}\n```\n"),
            Reply::CutOff => r#"{"facts": [{"subject": "we"}, {"subj"#.into(),
            _ => continue,
        };
        std::fs::write(folder.join(format!("reply-{index}")), output).unwrap();
    }
    let script = "n=0; while [ -e prompt-$n ]; do n=$((n + 1)); done; cat > prompt-$n; cat reply-$n || { echo no such key >&2; exit 1; }";
    format!("type = 'command'\ncommand = ['sh', '-c', '{script}']\ncwd = '{}'", folder.display())
}
