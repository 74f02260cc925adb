-- One row for each file in a watched folder. `key` and `folder` are hashes of paths, `stamp` of a size and a time.
CREATE TABLE brain_watched_files (
    key {integer} PRIMARY KEY,
    folder BIGINT NOT NULL,
    stamp BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    -- When a process may take it up again. Null once it is done with.
    due_at BIGINT,
    failure TEXT
);
CREATE INDEX brain_watched_failures ON brain_watched_files (folder, key) WHERE failure IS NOT NULL;
