-- Settings that a later process goes on with unless it has its own: `venture`, as of the last ingest that named one.
CREATE TABLE brain_settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
) {sqlite: WITHOUT ROWID};
