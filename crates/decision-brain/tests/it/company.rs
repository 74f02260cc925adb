//! A brain that the tests talk to through its tools, as a client would.

use decision_brain::{Brain, Caller, Config, Embeddings, Error, Settings};
use mcp_core::store::Value as Cell;
use mcp_core::testing::TestStore;
use mcp_core::{Code, Registry, Server, params};
use serde_json::{Value, json};

/// The brain of a company called Loom.
#[derive(Clone)]
pub(crate) struct Company {
    pub tools: Registry<Brain>,
    pub store: TestStore,
}

/// A dated note.
pub(crate) fn note(name: &str, day: &str, body: &str) -> Value {
    json!({"source_type": "note", "source_ref": name, "valid_at": day, "body": body})
}

/// A dated mail from a customer.
pub(crate) fn mail(account: &str, day: &str, body: &str) -> Value {
    let name = format!("{account} {day}");
    json!({"source_type": "email", "source_ref": name, "valid_at": day, "body": body, "metadata": {"account": account, "author": "Pat Doe"}})
}

/// One field of each row.
pub(crate) fn column(rows: &Value, pointer: &str) -> Vec<Value> {
    rows.as_array().unwrap().iter().map(|row| row.pointer(pointer).cloned().unwrap_or_default()).collect()
}

impl Company {
    pub(crate) async fn open(store: TestStore) -> Self {
        Self::with(store, |_| ()).await
    }

    pub(crate) async fn with(store: TestStore, adjust: impl FnOnce(&mut Settings)) -> Self {
        let mut config = Config::new(store.location().clone());
        (config.settings.venture, config.settings.embeddings) = (Some("Loom".into()), Embeddings::Off);
        config.settings.team = vec!["Ann Lee".into()];
        adjust(&mut config.settings);
        Self { tools: Registry::new(Brain::open(config).await.unwrap()), store }
    }

    /// The company that `demo` shows, at the end of its month.
    pub(crate) async fn sample(store: TestStore) -> Self {
        let sample: Value = toml::from_str(include_str!("../../sample/company.toml")).unwrap();
        let company = Self::with(store, |settings| {
            settings.venture = sample["venture"].as_str().map(str::to_owned);
            settings.team = serde_json::from_value(sample["team"].clone()).unwrap();
        });
        let company = company.await;
        company.ingest(sample["items"].as_array().unwrap().clone()).await;
        company
    }

    pub(crate) async fn attempt(&self, tool: &str, arguments: Value) -> Result<Value, Error> {
        self.tools.call(&Caller::owner(), tool, arguments).await
    }

    pub(crate) async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.attempt(tool, arguments.clone()).await.unwrap_or_else(|error| panic!("{tool} {arguments}: {error}"))
    }

    /// Checks that the call fails with a code that its tool documents, and leaves every row as it was.
    pub(crate) async fn refuses(&self, tool: &str, arguments: Value, code: Code) -> Error {
        let before = self.rows().await;
        let error = self.attempt(tool, arguments).await.expect_err(code.name());
        assert_eq!(error.code(), code.name(), "{tool}: {error}");
        let documented = Brain::tools().iter().find(|it| it.spec().name == tool).unwrap().error_codes();
        assert!(
            documented.contains(&code) || code == mcp_core::codes::INVALID_ARGUMENT,
            "{tool} does not list {code:?}"
        );
        assert_eq!(before, self.rows().await, "{tool} wrote something");
        error
    }

    /// Checks that the call, as a dry run, leaves every row as it was.
    pub(crate) async fn rehearse(&self, tool: &str, mut arguments: Value) -> Value {
        let before = self.rows().await;
        arguments["dry_run"] = true.into();
        let reply = self.call(tool, arguments).await;
        assert_eq!(before, self.rows().await, "the dry run of {tool} wrote something");
        reply
    }

    /// Ingests items that must all be accepted, and gives their results.
    pub(crate) async fn ingest(&self, items: impl IntoIterator<Item = Value>) -> Value {
        let mut reply = self.call("ingest_items", json!({"items": Vec::from_iter(items)})).await;
        assert_eq!([&reply["failed"], &reply["facts_rejected"]], [0, 0], "{reply:#}");
        reply["results"].take()
    }

    /// Every row of a list, from as many pages as it has.
    pub(crate) async fn list(&self, tool: &str, mut arguments: Value) -> Value {
        let (noun, mut rows) = (tool.split_once('_').unwrap().1, Vec::new());
        loop {
            let page = self.call(tool, arguments.clone()).await;
            assert!(page.to_string().chars().count() <= 30_000);
            rows.extend(page[noun].as_array().unwrap().iter().cloned());
            if page["has_more"] == false {
                assert_eq!(page["total_count"], rows.len(), "{tool} {arguments}");
                return rows.into();
            }
            arguments["cursor"] = page["next_cursor"].clone();
        }
    }

    /// The numbers of the facts that match, the latest first.
    pub(crate) async fn numbers(&self, filters: Value) -> Vec<f64> {
        column(&self.list("query_facts", filters).await, "/value/number").iter().filter_map(Value::as_f64).collect()
    }

    pub(crate) async fn open_conflicts(&self) -> Value {
        self.list("get_contradictions", json!({"resolved": false})).await
    }

    pub(crate) async fn brief(&self, question: &str, as_of: &str) -> Value {
        self.call("ask", json!({"question": question, "as_of": as_of, "dry_run": true})).await["brief"].take()
    }

    /// Asks with a proposal, approves it, and gives the decision's id.
    pub(crate) async fn approve(&self, question: &str, proposal: &str) -> Value {
        let id = self.call("ask", json!({"question": question, "proposal": proposal})).await["decision_id"].take();
        self.call("log_decision", json!({"decision_id": id, "human_decision": "approved"})).await;
        id
    }

    pub(crate) async fn decision(&self, id: &Value) -> Value {
        self.call("query_decisions", json!({"decision_id": id})).await["decisions"][0].take()
    }

    /// Every row of every table, as text.
    pub(crate) async fn rows(&self) -> Vec<String> {
        let store = self.tools.server().store();
        let tables = match store.location().is_postgres() {
            true => "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()",
            false => "SELECT name FROM sqlite_schema WHERE type = 'table'",
        };
        let (mut connection, mut rows) = (store.snapshot().await.unwrap(), Vec::new());
        for table in connection.column::<String>(tables, params![]).await.unwrap() {
            for row in connection.all(&format!("SELECT * FROM {table}"), &[]).await.unwrap() {
                let cell = |cell| match cell {
                    Cell::Bytes(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
                    other => format!("{other:?}"),
                };
                rows.push(format!("{table} {}", row.into_values().into_iter().map(cell).collect::<String>()));
            }
        }
        rows.sort();
        rows
    }
}
