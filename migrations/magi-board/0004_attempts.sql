-- When a turn's latest attempt began, and why the earlier ones failed.
ALTER TABLE board_turns ADD COLUMN started_at {integer};
ALTER TABLE board_turns ADD COLUMN causes TEXT;

CREATE INDEX board_decisions_by_change ON board_decisions (status, updated_at, id);

-- The journal is indexed anew, with the names of its threads.
DELETE FROM board_counters WHERE name = 'indexed';
