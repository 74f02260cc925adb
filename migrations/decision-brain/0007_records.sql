-- One row for each table of records in a current source.
CREATE TABLE brain_record_tables (
    number {integer} PRIMARY KEY,
    source BIGINT NOT NULL,
    -- The key of its columns' names, which exports of one thing share.
    family BIGINT NOT NULL,
    -- 1 if its rows were too many for the source's text, so that they cannot be read from that again.
    is_attached BIGINT NOT NULL,
    shape TEXT NOT NULL
);
CREATE INDEX brain_record_tables_by_source ON brain_record_tables (source);
CREATE INDEX brain_record_tables_by_family ON brain_record_tables (family);

-- A column's values, 65,536 rows to a chunk, and its different texts, 1 MiB to a chunk.
CREATE TABLE brain_record_chunks (
    record_table BIGINT NOT NULL,
    place BIGINT NOT NULL,
    holds_texts BIGINT NOT NULL,
    chunk BIGINT NOT NULL,
    bytes {bytes} NOT NULL,
    PRIMARY KEY (record_table, place, holds_texts, chunk)
);

-- The words by which a question finds a table, so that other questions read none.
CREATE TABLE brain_record_words (
    word TEXT NOT NULL,
    record_table BIGINT NOT NULL,
    PRIMARY KEY (word, record_table)
) {sqlite: WITHOUT ROWID};
CREATE INDEX brain_record_words_by_table ON brain_record_words (record_table);
