//! A memory is replaced by a newer one, and a run is cancelled, resumed and approved.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Tour, Visitor};

pub(super) async fn visit(tour: &mut Tour<impl Visitor>) -> Result<()> {
    let old = json!({ "content": "The test database listens on port 5432.", "stage": "test" });
    let old = tour.call("memory_add", old, json!({ "/status": "added" })).await?["id"].take();
    let new = json!({ "content": "The test database listens on port 5433.", "stage": "test", "supersedes": old });
    let new = tour.call("memory_add", new, json!({ "/status": "added" })).await?["id"].take();
    let only_the_new = json!({ "/total_count": 1, "/memories/0/id": new });
    tour.call("memory_search", json!({ "query": "database port" }), only_the_new.clone()).await?;
    tour.call("memory_recall_stage", json!({ "stage": "test" }), only_the_new).await?;
    tour.call("memory_stats", json!({}), json!({ "/active": 1, "/superseded": 1 })).await?;
    tour.call("memory_forget", json!({ "id": old }), json!({ "/dry_run": false })).await?;
    tour.refused("memory_forget", json!({ "id": old }), "memory_not_found").await?;

    tour.call("pipeline_list", json!({}), json!({ "/pipelines/0/name": "release" })).await?;
    let started = tour.call("pipeline_run", json!({ "pipeline": "release" }), json!({ "/replayed": false })).await?;
    let run = &started["run_id"];
    await_status(tour, run, "waiting").await?;
    tour.call("run_cancel", json!({ "run_id": run }), json!({ "/run_id": run })).await?;
    await_status(tour, run, "cancelled").await?;
    tour.call("run_resume", json!({ "run_id": run }), json!({ "/run_id": run })).await?;
    await_status(tour, run, "waiting").await?;
    let approval = json!({ "run_id": run, "stage": "ship" });
    tour.call("run_approve", approval, json!({ "/run_id": run })).await?;
    let approved = json!({ "/status": "succeeded", "/stages/1/decision/confirmed_via": "elicitation" });
    tour.call("run_get", json!({ "run_id": run, "wait_secs": 50 }), approved).await?;
    tour.call("run_list", json!({}), json!({ "/total_count": 1 })).await.map(drop)
}

async fn await_status(tour: &mut Tour<impl Visitor>, run: &Value, status: &str) -> Result<()> {
    tour.call("run_get", json!({ "run_id": run, "wait_secs": 50 }), json!({ "/status": status })).await.map(drop)
}
