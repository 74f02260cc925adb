-- `pipeline`, `stage` and `run_id` say where a memory was first added. An id is never given out twice.
CREATE TABLE dag_memories (
    id {serial},
    project TEXT NOT NULL,
    category TEXT NOT NULL,
    pipeline TEXT NOT NULL,
    stage TEXT NOT NULL,
    run_id TEXT,
    superseded_by BIGINT,
    confirmations BIGINT NOT NULL,
    added_by TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    content_hash BIGINT NOT NULL,
    tags TEXT NOT NULL,
    content TEXT NOT NULL
);
-- It holds all that lists filter and count by, so they never read a memory's text.
CREATE INDEX dag_memories_by_project ON dag_memories (project, id, superseded_by, category, pipeline, stage);
CREATE INDEX dag_memories_superseded ON dag_memories (project, id, superseded_by) WHERE superseded_by IS NOT NULL;
CREATE INDEX dag_memories_by_content ON dag_memories (content_hash);
CREATE INDEX dag_memories_by_run ON dag_memories (run_id) WHERE run_id IS NOT NULL;
CREATE INDEX dag_memories_by_successor ON dag_memories (superseded_by) WHERE superseded_by IS NOT NULL;

-- A memory's tags in lower case, for filters.
CREATE TABLE dag_memory_tags (
    memory_id BIGINT NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (memory_id, tag)
) {sqlite: WITHOUT ROWID};

-- Where else the same text was added. Outside a run, `run_id` is empty.
CREATE TABLE dag_memory_confirmations (
    memory_id BIGINT NOT NULL,
    pipeline TEXT NOT NULL,
    stage TEXT NOT NULL,
    run_id TEXT NOT NULL,
    PRIMARY KEY (memory_id, pipeline, stage, run_id)
) {sqlite: WITHOUT ROWID};

-- What else a git repository is known by, for a clone that cannot work out its project alone.
CREATE TABLE dag_project_marks (
    mark TEXT NOT NULL PRIMARY KEY,
    project TEXT NOT NULL
);
