-- The journal. Rows are only ever added. `number` is a message's place in its thread, from 1.
CREATE TABLE board_messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    thread TEXT NOT NULL,
    number INTEGER NOT NULL,
    author TEXT NOT NULL,
    kind TEXT NOT NULL,
    artifact TEXT,
    created_at INTEGER NOT NULL,
    hash TEXT NOT NULL,
    body TEXT NOT NULL
) STRICT;
CREATE INDEX board_messages_by_thread ON board_messages (thread, id);

-- The end of each thread's hash chain.
CREATE TABLE board_threads (
    thread TEXT PRIMARY KEY,
    n_messages INTEGER NOT NULL,
    last_id INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    hash TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX board_threads_by_last_id ON board_threads (last_id);

-- Running totals that would otherwise take a scan.
CREATE TABLE board_counters (
    name TEXT PRIMARY KEY,
    total INTEGER NOT NULL
) STRICT;

CREATE TABLE board_decisions (
    id INTEGER PRIMARY KEY,
    title TEXT NOT NULL,
    artifact TEXT,
    protocol TEXT NOT NULL,
    sealed INTEGER NOT NULL,
    max_rounds INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    folder TEXT,
    context_message_id INTEGER,
    created_at INTEGER NOT NULL,
    deadline_at INTEGER,
    status TEXT NOT NULL,
    round INTEGER NOT NULL,
    ruling TEXT,
    ruling_round INTEGER,
    split_reason TEXT,
    updated_at INTEGER NOT NULL,
    closed_at INTEGER,
    seats TEXT NOT NULL,
    cancellation TEXT,
    arbitration TEXT
) STRICT;
CREATE INDEX board_decisions_by_status ON board_decisions (status, id);
CREATE INDEX board_decisions_by_deadline ON board_decisions (status, deadline_at);

-- A sealed vote is here alone, with no `message_id`, until its round ends.
CREATE TABLE board_votes (
    decision_id INTEGER NOT NULL,
    round INTEGER NOT NULL,
    seat TEXT NOT NULL,
    position TEXT NOT NULL,
    salt TEXT,
    message_id INTEGER,
    conditions TEXT NOT NULL,
    reasoning TEXT NOT NULL,
    PRIMARY KEY (decision_id, round, seat)
) STRICT;

-- One row for each vote that is missing. A relay may claim it from `available_at` on: that is the end of the last
-- claim's lease, or of the pause after a failed attempt.
CREATE TABLE board_turns (
    decision_id INTEGER NOT NULL,
    round INTEGER NOT NULL,
    seat TEXT NOT NULL,
    seat_type TEXT NOT NULL,
    fingerprint TEXT,
    claim TEXT,
    available_at INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    complaint TEXT,
    PRIMARY KEY (decision_id, round, seat)
) STRICT;
CREATE INDEX board_turns_by_seat ON board_turns (seat, decision_id);
CREATE INDEX board_turns_by_type ON board_turns (seat_type);
