//! The memory tools, on both back ends.

use dag_memory::memory::{AddMemory, MemoryBank};
use dag_memory::{Caller, Config, DagMemory, Embeddings, Result};
use mcp_core::testing::TestStore;
use mcp_core::{Registry, Server, on_both_back_ends};
use serde_json::{Value, json};

on_both_back_ends!(
    only_identical_text_is_a_duplicate,
    a_superseded_memory_leaves_search_and_returns_if_its_successor_is_forgotten,
    filters_narrow_both_search_and_lists,
    pages_keep_to_their_ranking_while_others_write,
    nothing_of_a_secret_or_a_forgotten_memory_stays,
    refusals_have_their_codes_and_write_nothing,
    odd_text_comes_back_as_it_went_in,
);

struct Tools {
    server: DagMemory,
    registry: Registry<DagMemory>,
}

impl Tools {
    async fn open(store: &TestStore) -> Self {
        let mut config = Config::new(store.location().clone());
        config.search.embeddings = Embeddings::Off;
        let server = DagMemory::open(config).await.unwrap();
        Self { registry: Registry::new(server.clone()), server }
    }

    async fn call_as(&self, caller: Caller, tool: &str, arguments: Value) -> Result<Value> {
        self.registry.call(&caller, tool, arguments).await
    }

    async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.call_as(Caller::owner(), tool, arguments).await.unwrap()
    }

    async fn add(&self, content: &str) -> Value {
        self.call("memory_add", json!({"content": content})).await
    }

    async fn find(&self, arguments: Value) -> Vec<i64> {
        ids(&self.call("memory_search", arguments).await["memories"])
    }

    fn bank(&self) -> &MemoryBank {
        self.server.bank()
    }
}

fn ids(rows: &Value) -> Vec<i64> {
    rows.as_array().unwrap().iter().map(|row| row["id"].as_i64().unwrap()).collect()
}

async fn only_identical_text_is_a_duplicate(store: TestStore) {
    let tools = Tools::open(&store).await;
    let first = tools.add("The database listens on port 5432").await;
    assert_eq!(
        json!([first["pipeline"], first["stage"], first["context_source"]]),
        json!(["manual", "agent", "default"])
    );
    tools.add("Always squash commits before merging").await;
    for (content, like) in [("The database listens on port 5433", 1), ("Never squash commits before merging", 2)] {
        let added = tools.add(content).await;
        assert_eq!((&added["status"], ids(&added["similar"])), (&json!("added"), vec![like]));
    }

    let again = json!({"content": "The database listens on port 5432", "stage": "deploy", "tags": ["infra"]});
    let again = tools.call("memory_add", again).await;
    assert_eq!(json!([again["id"], again["status"], again["context_source"]]), json!([1, "duplicate", "argument"]));
    let recalled = tools.call("memory_recall_stage", json!({"stage": "deploy"})).await;
    assert_eq!((ids(&recalled["memories"]), &recalled["memories"][0]["confirmations"]), (vec![1], &json!(1)));
    assert_eq!(tools.find(json!({"query": "infra"})).await, [1]);
}

async fn a_superseded_memory_leaves_search_and_returns_if_its_successor_is_forgotten(store: TestStore) {
    let tools = Tools::open(&store).await;
    tools.add("Use port 5432").await;
    let added =
        tools.call("memory_add", json!({"content": "Use port 5433", "supersedes": 1, "category": "gotcha"})).await;
    assert_eq!(added["superseded"], 1);
    assert_eq!(tools.find(json!({"query": "port"})).await, [2]);
    assert_eq!(tools.find(json!({"query": "port", "include_superseded": true})).await, [2, 1]);
    let stats = json!({"project": "default", "total": 2, "active": 1, "superseded": 1,
        "byCategory": {"fact": 1, "gotcha": 1}, "byPipeline": {"manual": 2}});
    assert_eq!(tools.call("memory_stats", json!({})).await, stats);

    assert_eq!(tools.call("memory_forget", json!({"id": 2, "dry_run": true})).await["restored"], json!([1]));
    assert_eq!(tools.find(json!({})).await, [2]);
    tools.call("memory_forget", json!({"id": 2})).await;
    assert_eq!(tools.find(json!({"query": "port"})).await, [1]);
    assert_eq!(tools.add("Something else").await["id"], 3);
}

async fn filters_narrow_both_search_and_lists(store: TestStore) {
    let tools = Tools::open(&store).await;
    for arguments in [
        json!({"content": "cache one", "category": "gotcha", "tags": ["CI", "slow"], "pipeline": "fix", "stage": "test"}),
        json!({"content": "cache two", "tags": ["ci"], "pipeline": "ship", "stage": "test"}),
    ] {
        tools.call("memory_add", arguments).await;
    }
    let elsewhere = || Caller::owner().in_project("other");
    tools.call_as(elsewhere(), "memory_add", json!({"content": "cache one"})).await.unwrap();
    let cases: [(Value, &[i64]); 6] = [
        (json!({}), &[2, 1]),
        (json!({"category": "gotcha"}), &[1]),
        (json!({"tags": ["ci", "SLOW"]}), &[1]),
        (json!({"pipeline": "ship", "stage": "test"}), &[2]),
        (json!({"stage": "plan"}), &[]),
        (json!({"id": 3}), &[]),
    ];
    for (mut filter, expected) in cases {
        assert_eq!(tools.find(filter.clone()).await, expected, "{filter}");
        filter["query"] = "cache".into();
        assert_eq!(tools.find(filter.clone()).await, expected, "{filter}");
    }
    let refusal = tools.call_as(elsewhere(), "memory_forget", json!({"id": 1})).await.unwrap_err();
    assert_eq!(refusal.code(), "memory_not_found");
}

async fn pages_keep_to_their_ranking_while_others_write(store: TestStore) {
    let tools = Tools::open(&store).await;
    let requests = (0..230).map(|number| AddMemory::new(format!("lesson {number}"))).collect();
    tools.bank().add_all(&Caller::owner(), requests).await.unwrap();
    for (mut arguments, total) in [(json!({"limit": 70}), 230), (json!({"query": "lesson", "limit": 70}), 200)] {
        let mut page = tools.call("memory_search", arguments.clone()).await;
        assert_eq!(page["total_count"], total);
        let mut seen = ids(&page["memories"]);
        while page["has_more"] == true {
            let newest = tools.add(&format!("lesson lesson {total} {}", seen.len())).await["id"].as_i64().unwrap();
            arguments["cursor"] = page["next_cursor"].clone();
            page = Tools::open(&store).await.call("memory_search", arguments.clone()).await;
            seen.extend(ids(&page["memories"]));
            assert!(!seen.contains(&newest));
        }
        assert_eq!(std::collections::HashSet::<i64>::from_iter(seen.iter().copied()).len(), total);
        assert_eq!(seen.len(), total);
    }
}

async fn nothing_of_a_secret_or_a_forgotten_memory_stays(store: TestStore) {
    let tools = Tools::open(&store).await;
    let added = tools.add("Connect to postgres://app:swordfish@db/main").await;
    assert!(added["warnings"][0].as_str().unwrap().contains("redacted"));
    let private = json!({"content": "Zelda Quimby lives at number nine", "idempotency_key": "k"});
    tools.call("memory_add", private.clone()).await;
    assert_eq!(tools.call("memory_add", private.clone()).await["replayed"], true);
    tools.call("memory_forget", json!({"id": 2})).await;

    assert_eq!(tools.find(json!({"query": "Quimby swordfish", "include_superseded": true})).await, [0; 0]);
    assert_eq!(tools.call_as(Caller::owner(), "memory_add", private).await.unwrap_err().code(), "erased");
    tools.server.store().close().await;
    for file in store.folder().read_dir().unwrap() {
        let text = String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).into_owned();
        assert!(!text.contains("Quimby") && !text.contains("swordfish"));
    }
}

async fn refusals_have_their_codes_and_write_nothing(store: TestStore) {
    let tools = Tools::open(&store).await;
    tools.add("old").await;
    tools.call("memory_add", json!({"content": "new", "supersedes": 1, "idempotency_key": "k"})).await;
    let before = tools.call("memory_stats", json!({})).await;
    for (role, tool, arguments, code) in [
        ("agent", "memory_add", json!({"content": "x", "supersedes": 9}), "memory_not_found"),
        ("agent", "memory_add", json!({"content": "x", "supersedes": 1}), "already_superseded"),
        ("owner", "memory_add", json!({"content": "x", "idempotency_key": "k"}), "idempotency_conflict"),
        ("agent", "memory_add", json!({"content": " \n"}), "invalid_argument"),
        ("agent", "memory_add", json!({"content": "é".repeat(8_193)}), "too_large"),
        ("agent", "memory_forget", json!({"id": 9}), "memory_not_found"),
        ("agent", "memory_search", json!({"cursor": "nonsense"}), "invalid_cursor"),
        ("reader", "memory_add", json!({"content": "x"}), "forbidden"),
        ("approver", "memory_forget", json!({"id": 1}), "forbidden"),
    ] {
        let caller = if role == "owner" { Caller::owner() } else { Caller::with_role(role) };
        assert_eq!(tools.call_as(caller, tool, arguments).await.unwrap_err().code(), code);
    }
    assert_eq!(tools.call("memory_stats", json!({})).await, before);
}

async fn odd_text_comes_back_as_it_went_in(store: TestStore) {
    let tools = Tools::open(&store).await;
    for (content, query) in
        [("nul\0byte", "byte"), ("שלום עולם", "עולם"), ("ship it 🚀", "🚀"), ("100% _of_ it", "100%")]
    {
        tools.call("memory_add", json!({"content": content, "tags": [content], "stage": content})).await;
        let found = tools.call("memory_search", json!({"query": query, "tags": [content], "stage": content})).await;
        assert_eq!(found["memories"][0]["content"], content);
    }
}
