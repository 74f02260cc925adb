-- The version of the rules and the key of the settings that read a source. The first release's rules are version 0.
ALTER TABLE brain_sources ADD COLUMN rules_version BIGINT NOT NULL DEFAULT 0;
ALTER TABLE brain_sources ADD COLUMN settings_key BIGINT NOT NULL DEFAULT 0;
CREATE INDEX brain_sources_by_reading ON brain_sources (rules_version, settings_key, number) WHERE is_current = 1;

-- The key of the name and stated date that a source now goes by. Its `origin` outlasts a change of either.
ALTER TABLE brain_sources ADD COLUMN name_key BIGINT;
UPDATE brain_sources SET name_key = origin;
CREATE INDEX brain_sources_by_name ON brain_sources (name_key) WHERE is_current = 1;

-- These are null until a source of the first release has been read again.
ALTER TABLE brain_sources ADD COLUMN text_key BIGINT;
ALTER TABLE brain_sources ADD COLUMN voice BIGINT;
ALTER TABLE brain_sources ADD COLUMN dated_by TEXT;
-- The day on the writer's own calendar, which may be one off that of `valid_at`.
ALTER TABLE brain_sources ADD COLUMN own_day TEXT;
CREATE INDEX brain_sources_by_text ON brain_sources (text_key);

ALTER TABLE brain_forgotten_sources ADD COLUMN text_key BIGINT;

-- The parts of a replaced version's text that the next version repeats, and holds the passages of.
CREATE TABLE brain_shared_text (
    source BIGINT NOT NULL,
    span_start BIGINT NOT NULL,
    span_end BIGINT NOT NULL,
    next_source BIGINT NOT NULL,
    next_start BIGINT NOT NULL,
    PRIMARY KEY (source, span_start)
) {sqlite: WITHOUT ROWID};

-- The files that need not be parsed again. `key` is a hash of a path or of an upload's bytes, `stamp` of a size and a
-- time, and `reading` of the readers' version and options. `sources` lists the numbers of those that it gave.
CREATE TABLE brain_read_files (
    key {integer} PRIMARY KEY,
    stamp BIGINT NOT NULL,
    reading BIGINT NOT NULL,
    sources TEXT NOT NULL
);

-- Who proposed a fact. Null until a source of the first release has been read again.
ALTER TABLE brain_facts ADD COLUMN proposer TEXT;
-- The name of a withdrawn fact's subject, once that is no entity any more.
ALTER TABLE brain_facts ADD COLUMN last_subject TEXT;
-- `is_own` becomes a rank: 1 and 0 for the company's dated and undated sources, -1 and -2 for research.
UPDATE brain_facts SET is_own = -1 WHERE is_own = 0;

-- The entity that the person chose. `merged_into` follows that one through later merges.
ALTER TABLE brain_merges ADD COLUMN first_into BIGINT;
UPDATE brain_merges SET first_into = merged_into;
