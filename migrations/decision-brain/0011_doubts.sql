-- What would be a fact if it were known whether its speaker is on the team. `speaker_key` is a hash of the speaker's
-- name or address, or 0 for a figure of somebody who is known not to be: that waits for nothing, and is kept from
-- answering for the company.
CREATE TABLE brain_waiting_facts (
    source BIGINT NOT NULL,
    number BIGINT NOT NULL,
    speaker_key BIGINT NOT NULL,
    speaker TEXT NOT NULL,
    predicate TEXT NOT NULL,
    quote TEXT NOT NULL,
    span_start BIGINT NOT NULL,
    span_end BIGINT NOT NULL,
    PRIMARY KEY (source, number)
) {sqlite: WITHOUT ROWID};
CREATE INDEX brain_waiting_facts_by_speaker ON brain_waiting_facts (speaker_key);
CREATE INDEX brain_waiting_facts_by_predicate ON brain_waiting_facts (predicate);

-- The sources whose reading bears on others, or may change with them. An order of day and month is 1 for the day
-- first, 2 for the month first, and 0 for none.
CREATE TABLE brain_doubts (
    source {integer} PRIMARY KEY,
    proven_order BIGINT NOT NULL,
    -- A date that the source itself does not settle, and the order in which it was read.
    ambiguous_date TEXT,
    read_in BIGINT NOT NULL,
    -- 1 if it has customers' sentences that the sentence model has yet to read.
    is_unheard BIGINT NOT NULL
);
CREATE INDEX brain_doubts_by_proof ON brain_doubts (proven_order);
CREATE INDEX brain_doubts_by_reading ON brain_doubts (read_in) WHERE ambiguous_date IS NOT NULL;
CREATE INDEX brain_doubts_unheard ON brain_doubts (source) WHERE is_unheard = 1;
