-- The tables of each source's current version. `content` is the table as JSON: its title, rows, columns and cells.
CREATE TABLE brain_tables (
    number {integer} PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    source BIGINT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX brain_tables_by_source ON brain_tables (source);
