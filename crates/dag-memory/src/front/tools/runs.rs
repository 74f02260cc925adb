//! The seven pipeline tools.

use mcp_core::{Effect, Spec, Tool};

use crate::DagMemory;
use crate::codes::{
    FOLDER_UNUSABLE, INVALID_PIPELINE, NOT_WAITING, OTHER_EXECUTOR, OTHER_MACHINE, PIPELINE_NOT_FOUND, RUN_ACTIVE,
    RUN_FINISHED, RUN_NOT_FOUND, STAGE_NOT_FOUND, WORKTREE_UNAVAILABLE,
};
use crate::roles::{DECIDE, OPERATE, WATCH};

pub(super) fn tools() -> Vec<Tool<DagMemory>> {
    vec![
        Tool::new(PIPELINES, async |server: DagMemory, caller, request| {
            server.runner().list_pipelines(&caller, request).await
        }),
        Tool::new(START, async |server: DagMemory, caller, request| server.runner().start(&caller, request).await)
            .open_world(),
        Tool::new(GET, async |server: DagMemory, caller, request| server.runner().get(&caller, request).await),
        Tool::new(LIST, async |server: DagMemory, caller, request| server.runner().list_runs(&caller, request).await),
        Tool::new(APPROVE, async |server: DagMemory, caller, request| server.runner().approve(&caller, request).await)
            .open_world()
            .asks_a_person(),
        Tool::new(RESUME, async |server: DagMemory, caller, request| server.runner().resume(&caller, request).await)
            .open_world(),
        Tool::new(CANCEL, async |server: DagMemory, caller, request| server.runner().cancel(&caller, request).await),
    ]
}

const PIPELINES: Spec = Spec {
    name: "pipeline_list",
    title: "List the pipelines",
    description: "Lists this project's pipelines: the files in .dag-memory/pipelines. Use it before pipeline_run, to \
        learn a pipeline's name and which inputs it needs. Each row has its description, inputs and stages. One that is \
        not `valid` cannot run; its `problems` give the line and what to change.",
    effect: Effect::Reads,
    access: WATCH,
    errors: &[],
    example: "{}",
};

const START: Spec = Spec {
    name: "pipeline_run",
    title: "Start a pipeline",
    description: "Starts one of this project's pipelines by name, and returns its `run_id` at once. The run executes \
        commands and agents on the server's machine, may cost money, and goes on after you disconnect. Follow it with \
        run_get and `wait_secs`. If `skipped` is true, a run of it was still going, and `run_id` is that one. Pass an \
        `idempotency_key`, so that a retry starts no second run. On `pipeline_not_found` or a wrong input, call \
        pipeline_list; on `invalid_pipeline`, mend the lines that the error names.",
    effect: Effect::Adds,
    access: OPERATE,
    errors: &[PIPELINE_NOT_FOUND, INVALID_PIPELINE, WORKTREE_UNAVAILABLE, FOLDER_UNUSABLE],
    example: r#"{"pipeline": "fix-bug", "inputs": {"issue": "Dates before 1970 are shown as empty."}}"#,
};

const GET: Spec = Spec {
    name: "run_get",
    title: "Look at a run",
    description: "Returns a run's status and cost, and a page of its stages with their status, output, error and \
        memories. With `wait_secs` it first waits until the run is no longer `running`; call again if it still is. \
        `waiting` means that a stage's `question` needs a person: put it to them, then call run_approve. After `failed` \
        or `interrupted`, run_resume goes on. To see why a stage failed, or an output marked `truncated`, give `stage` \
        and `part`: `text` is then a range of its log, output or prompt. Pass `next_offset` as `offset` to read on, or a \
        negative `offset` for the end. On `run_not_found`, call run_list.",
    effect: Effect::Reads,
    access: WATCH,
    errors: &[RUN_NOT_FOUND, STAGE_NOT_FOUND],
    example: r#"{"run_id": "3f9c2a71b04e", "wait_secs": 30}"#,
};

const LIST: Spec = Spec {
    name: "run_list",
    title: "List the runs",
    description: "Lists this project's runs, newest first, each with its status, cost and error. Use it to find a \
        run's id, or with the status `waiting` to find what needs an approval. run_get shows one run's stages. For the \
        next page, repeat the call with `next_cursor` as `cursor`.",
    effect: Effect::Reads,
    access: WATCH,
    errors: &[],
    example: r#"{"status": "waiting"}"#,
};

const APPROVE: Spec = Spec {
    name: "run_approve",
    title: "Approve or reject a stage",
    description: "Gives a person's answer to an approval stage that is waiting, and carries the run on. Call it only \
        with what the person has decided. They are asked to confirm; on `confirmation_required`, pass its recovery \
        on to them. Approving lets the stages below it run. \
        Rejecting fails the stage, and keeps the run's memories out of later prompts. `dry_run` shows the question and \
        changes nothing. `message` says whether the run goes on by itself or needs a resume on its own machine. On \
        `not_waiting`, call run_get to see which stage waits, if any.",
    effect: Effect::Irreversible,
    access: DECIDE,
    errors: &[RUN_NOT_FOUND, STAGE_NOT_FOUND, NOT_WAITING, FOLDER_UNUSABLE],
    example: r#"{"run_id": "3f9c2a71b04e", "stage": "ship", "decision": "approve", "dry_run": true}"#,
};

const RESUME: Spec = Spec {
    name: "run_resume",
    title: "Resume a run",
    description: "Goes on with a run that failed, was cancelled or was interrupted, and returns at once. What has \
        finished is kept, unless its definition in the pipeline's file or an input that it reads has changed; failed \
        stages get another try, and a loop goes on from its next round. \
        `from` runs one stage again, with all below it. Follow it with run_get and `wait_secs`. \
        On `run_active`, it is still going: wait, or cancel it. On `other_machine` or `other_executor`, it must be \
        resumed where it began.",
    effect: Effect::Adds,
    access: OPERATE,
    errors: &[
        RUN_NOT_FOUND,
        STAGE_NOT_FOUND,
        RUN_ACTIVE,
        OTHER_MACHINE,
        OTHER_EXECUTOR,
        INVALID_PIPELINE,
        FOLDER_UNUSABLE,
    ],
    example: r#"{"run_id": "3f9c2a71b04e"}"#,
};

const CANCEL: Spec = Spec {
    name: "run_cancel",
    title: "Cancel a run",
    description: "Stops a run that is running, waiting or interrupted, ends its programs, and returns its status once \
        they have ended. Work under way is lost; finished stages are kept, and run_resume can go on from them. \
        `dry_run` says how much is unfinished and changes nothing. On `run_finished` there is nothing left to stop.",
    effect: Effect::Irreversible,
    access: DECIDE,
    errors: &[RUN_NOT_FOUND, RUN_FINISHED],
    example: r#"{"run_id": "3f9c2a71b04e", "dry_run": true}"#,
};
