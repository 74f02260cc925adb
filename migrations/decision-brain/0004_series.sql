-- For a fact that a brief gave as the current one, the key of its subject and predicate: a later result overtakes it.
ALTER TABLE brain_citations ADD COLUMN series BIGINT;
CREATE INDEX brain_citations_by_series ON brain_citations (series) WHERE is_watched = 1;
