-- The journal. Rows are only ever added. `number` is a message's place in its thread, from 1.
CREATE TABLE board_messages (
    id {serial},
    thread {ordered_text} NOT NULL,
    number {integer} NOT NULL,
    author TEXT NOT NULL,
    kind TEXT NOT NULL,
    artifact TEXT,
    created_at {integer} NOT NULL,
    hash TEXT NOT NULL,
    body TEXT NOT NULL
) {sqlite: STRICT};
CREATE INDEX board_messages_by_thread ON board_messages (thread, id);

-- The end of each thread's hash chain.
CREATE TABLE board_threads (
    thread {ordered_text} PRIMARY KEY,
    n_messages {integer} NOT NULL,
    last_id {integer} NOT NULL,
    last_at {integer} NOT NULL,
    hash TEXT NOT NULL
) {sqlite: STRICT, WITHOUT ROWID};
CREATE INDEX board_threads_by_last_id ON board_threads (last_id);

-- Running totals that would otherwise take a scan.
CREATE TABLE board_counters (
    name TEXT PRIMARY KEY,
    total {integer} NOT NULL
) {sqlite: STRICT};

CREATE TABLE board_decisions (
    id {integer} PRIMARY KEY,
    title TEXT NOT NULL,
    artifact TEXT,
    protocol TEXT NOT NULL,
    sealed {integer} NOT NULL,
    max_rounds {integer} NOT NULL,
    created_by TEXT NOT NULL,
    folder TEXT,
    context_message_id {integer},
    created_at {integer} NOT NULL,
    deadline_at {integer},
    status TEXT NOT NULL,
    round {integer} NOT NULL,
    ruling TEXT,
    ruling_round {integer},
    split_reason TEXT,
    updated_at {integer} NOT NULL,
    closed_at {integer},
    seats TEXT NOT NULL,
    cancellation TEXT,
    arbitration TEXT
) {sqlite: STRICT};
CREATE INDEX board_decisions_by_status ON board_decisions (status, id);
CREATE INDEX board_decisions_by_deadline ON board_decisions (status, deadline_at);

-- A sealed vote is here alone, with no `message_id`, until its round ends.
CREATE TABLE board_votes (
    decision_id {integer} NOT NULL,
    round {integer} NOT NULL,
    seat TEXT NOT NULL,
    position TEXT NOT NULL,
    salt TEXT,
    message_id {integer},
    conditions TEXT NOT NULL,
    reasoning TEXT NOT NULL,
    PRIMARY KEY (decision_id, round, seat)
) {sqlite: STRICT};

-- One row for each vote that is missing. A relay may claim it from `available_at` on: that is the end of the last
-- claim's lease, or of the pause after a failed attempt.
CREATE TABLE board_turns (
    decision_id {integer} NOT NULL,
    round {integer} NOT NULL,
    seat TEXT NOT NULL,
    seat_type TEXT NOT NULL,
    fingerprint TEXT,
    claim TEXT,
    available_at {integer} NOT NULL,
    failures {integer} NOT NULL,
    complaint TEXT,
    PRIMARY KEY (decision_id, round, seat)
) {sqlite: STRICT};
CREATE INDEX board_turns_by_seat ON board_turns (seat, decision_id);
CREATE INDEX board_turns_by_type ON board_turns (seat_type);
