//! MCP over HTTP, in both eras of the protocol.

use mcp_core::{
    About, Caller, Effect, ErrorCategory, Registry, Server, Spec, Tool,
    client::{Client, Connector, ElicitationAnswer, Era},
    codes,
    http::Options,
    store::Store,
    testing::TestStore,
};
use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use crate::{
    notes::{ListNotes, NotePage, Notes, READ},
    served::Served,
};

const ERAS: [Era; 2] = [Era::Handshake, Era::Stateless];

async fn connector(served: &Served, role: &str, era: Era) -> Connector {
    Connector::url(served.url.clone() + "mcp").bearer_token(served.token(role).await).era(era)
}

async fn call(client: &Client, tool: &str, arguments: Value) -> Value {
    client.call_tool(tool, arguments).await.unwrap().json().unwrap()
}

#[tokio::test]
async fn a_success_is_structured_and_a_failure_is_text_alone() {
    for era in ERAS {
        let served = Served::fresh().await;
        let client = connector(&served, "writer", era).await.connect().await.unwrap();
        let added = client.call_tool("add_note", json!({ "text": "milk" })).await.unwrap();
        assert_eq!(added.structured, Some(json!({ "note": { "id": 1, "text": "milk" }, "replayed": false })));
        assert_eq!(serde_json::from_str(&added.text).ok(), added.structured);

        let refused = client.call_tool("add_note", json!({ "txt": "milk" })).await.unwrap();
        assert!(refused.is_error && refused.structured.is_none());
        let error = &refused.json().unwrap()["error"];
        assert_eq!((&error["category"], &error["field"]), (&json!("user_fixable"), &json!("txt")));

        let unknown = client.call_tool("add_notes", json!({})).await.unwrap_err().to_string();
        assert!(unknown.contains("Did you mean add_note?"), "{unknown}");
    }
}

#[tokio::test]
async fn a_role_is_offered_only_the_tools_that_it_may_call() {
    let served = Served::fresh().await;
    let client = connector(&served, "reader", Era::Either).await.connect().await.unwrap();
    let tools = client.list_tools().await.unwrap();
    assert_eq!(Vec::from_iter(tools.iter().map(|tool| &tool["name"])), ["list_notes"]);
    assert_eq!(call(&client, "add_note", json!({ "text": "milk" })).await["error"]["code"], "forbidden");
}

#[tokio::test]
async fn a_persons_act_happens_only_if_they_confirm() {
    let answers = [
        (ElicitationAnswer::Accept(json!({ "confirm": true })), true),
        (ElicitationAnswer::Accept(json!({ "confirm": false })), false),
        (ElicitationAnswer::Decline, false),
        (ElicitationAnswer::Cancel, false),
    ];
    for (era, (answer, confirms)) in ERAS.into_iter().flat_map(|era| answers.clone().map(|answer| (era, answer))) {
        let served = Served::fresh().await;
        served.add("milk").await;
        let connector = connector(&served, "owner", era).await.on_elicitation(move |form| {
            assert_eq!(form.message, "Erase note 1?");
            answer.clone()
        });
        let reply = call(&connector.connect().await.unwrap(), "erase_note", json!({ "id": 1 })).await;
        if confirms {
            assert_eq!(reply["confirmed_via"], "elicitation", "{era:?}: {reply}");
        } else {
            assert_eq!(reply["error"]["code"], "confirmation_declined", "{era:?}: {reply}");
        }
        assert_eq!(served.count().await, u64::from(!confirms));
    }
}

#[tokio::test]
async fn a_client_that_cannot_ask_is_refused_unless_confirmation_is_waived() {
    for (is_required, pointer, word) in
        [(false, "/confirmed_via", "caller"), (true, "/error/code", "confirmation_required")]
    {
        let mut options = Options::default();
        options.require_confirmation &= is_required;
        let served = Served::start(&TestStore::sqlite(), &options).await;
        served.add("milk").await;
        let client = connector(&served, "owner", Era::Either).await.connect().await.unwrap();
        assert_eq!(call(&client, "erase_note", json!({ "id": 1 })).await.pointer(pointer).unwrap(), word);
        assert_eq!(served.count().await, u64::from(is_required));
    }
}

#[tokio::test]
async fn a_foreign_host_or_origin_is_refused_and_a_proxys_name_is_not() {
    let mut options = Options::default();
    options.allow_hosts = vec!["notes.example".into()];
    let served = Served::start(&TestStore::sqlite(), &options).await;
    let cases = [
        ("host", "other.example", StatusCode::FORBIDDEN),
        ("host", "localhost.other.example", StatusCode::FORBIDDEN),
        ("origin", "https://other.example", StatusCode::FORBIDDEN),
        ("origin", "null", StatusCode::FORBIDDEN),
        ("host", "NOTES.example", StatusCode::UNAUTHORIZED),
        ("origin", "https://notes.example", StatusCode::UNAUTHORIZED),
        ("origin", &served.origin, StatusCode::UNAUTHORIZED),
        ("authorization", "Bearer cab_wrong", StatusCode::UNAUTHORIZED),
    ];
    for (header, value, status) in cases {
        let response = served.request(Method::POST, "mcp").header(header, value).send().await.unwrap();
        assert_eq!(response.status(), status, "{header}: {value}");
    }
}

#[tokio::test]
async fn a_session_ends_with_a_status_that_every_client_takes() {
    let served = Served::fresh().await;
    let token = served.token("owner").await;
    let request = |method| served.request(method, "mcp").bearer_auth(&token);
    let client = json!({ "name": "test", "version": "1" });
    let params = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    let greeting = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params });
    let greeted = request(Method::POST).header("accept", "application/json, text/event-stream").json(&greeting);
    let session = greeted.send().await.unwrap().headers()["mcp-session-id"].clone();
    let ended = request(Method::DELETE).header("mcp-session-id", session).send().await.unwrap();
    assert_eq!(ended.status(), StatusCode::NO_CONTENT);
}

#[derive(Clone)]
struct Buggy(Notes);

impl Server for Buggy {
    const ABOUT: About = Notes::ABOUT;

    fn tools() -> Vec<Tool<Self>> {
        let spec = Spec {
            name: "crash",
            title: "Crash",
            description: "Panics.",
            effect: Effect::Reads,
            access: READ,
            errors: &[],
            example: "{}",
        };
        vec![Tool::new::<ListNotes, NotePage, _>(spec, async |_, _, _| panic!("stored text"))]
    }

    fn store(&self) -> &Store {
        self.0.store()
    }
}

#[tokio::test]
async fn a_panic_is_a_fatal_error_that_quotes_nothing() {
    let store = TestStore::sqlite();
    let tools = Registry::new(Buggy(Notes::open(store.location()).await.unwrap()));
    let error = tools.call(&Caller::owner(), "crash", json!({})).await.unwrap_err();
    assert!(error.is(codes::INTERNAL) && error.category() == ErrorCategory::Fatal);
    assert!(!error.to_string().contains("stored text"));
}
