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
