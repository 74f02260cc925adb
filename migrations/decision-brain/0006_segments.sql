-- The part of its subject that a fact is for, as its source names it, and the key of that name. Null for the whole.
ALTER TABLE brain_facts ADD COLUMN segment TEXT;
ALTER TABLE brain_facts ADD COLUMN segment_key BIGINT;
ALTER TABLE brain_lanes ADD COLUMN segment_key BIGINT;
