-- The owner is the process that is carrying the run on. Each of its writes checks that it still is.
CREATE TABLE dag_runs (
    id {ordered_text} NOT NULL PRIMARY KEY,
    project TEXT NOT NULL,
    pipeline TEXT NOT NULL,
    status TEXT NOT NULL,
    started_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    finished_at BIGINT,
    error TEXT,
    warnings TEXT NOT NULL,
    budget_usd DOUBLE PRECISION,
    cost_usd DOUBLE PRECISION NOT NULL,
    cost_unknown BIGINT NOT NULL,
    steps_started BIGINT NOT NULL,
    rejected BIGINT NOT NULL,
    commit_sha TEXT,
    site TEXT NOT NULL,
    owner TEXT,
    owner_starting BIGINT NOT NULL,
    heartbeat_at BIGINT NOT NULL,
    -- Goes up with each answer to an approval and each request to cancel, so that the owner looks.
    signals BIGINT NOT NULL,
    cancelled_by TEXT
);
CREATE INDEX dag_runs_newest ON dag_runs (project, created_at, id);
CREATE INDEX dag_runs_by_pipeline ON dag_runs (project, pipeline, created_at, id);
CREATE INDEX dag_runs_by_status ON dag_runs (project, status, created_at, id);

-- Apart from dag_runs, whose row is written again at every step.
CREATE TABLE dag_definitions (
    run_id {ordered_text} NOT NULL PRIMARY KEY,
    source TEXT NOT NULL,
    inputs TEXT NOT NULL
);

CREATE TABLE dag_stages (
    run_id {ordered_text} NOT NULL,
    name TEXT NOT NULL,
    position BIGINT NOT NULL,
    kind TEXT NOT NULL,
    needs TEXT NOT NULL,
    status TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run_id, name)
) {sqlite: WITHOUT ROWID};

-- One for each item that has started. A stage without for_each has the one item 0.
CREATE TABLE dag_tasks (
    run_id {ordered_text} NOT NULL,
    stage TEXT NOT NULL,
    item BIGINT NOT NULL,
    record TEXT NOT NULL,
    output TEXT,
    PRIMARY KEY (run_id, stage, item)
);

-- The history: every program that was started, and every answer to an approval.
CREATE TABLE dag_steps (
    run_id {ordered_text} NOT NULL,
    stage TEXT NOT NULL,
    number BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (run_id, stage, number)
) {sqlite: WITHOUT ROWID};

CREATE TABLE dag_prompts (
    run_id {ordered_text} NOT NULL,
    stage TEXT NOT NULL,
    step BIGINT NOT NULL,
    memories TEXT NOT NULL,
    prompt TEXT NOT NULL,
    PRIMARY KEY (run_id, stage, step)
);

-- A stage's log is its pieces in order; start_byte and end_byte count within the stage.
CREATE TABLE dag_logs (
    run_id {ordered_text} NOT NULL,
    number BIGINT NOT NULL,
    stage TEXT NOT NULL,
    start_byte BIGINT NOT NULL,
    end_byte BIGINT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (run_id, number)
);
CREATE INDEX dag_logs_by_stage ON dag_logs (run_id, stage, end_byte);
