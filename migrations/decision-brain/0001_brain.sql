-- A `number` is drawn from brain_counters, a `key` is a hash of content, and an `id` is what callers see.

CREATE TABLE brain_counters (
    name TEXT PRIMARY KEY,
    last BIGINT NOT NULL
) {sqlite: WITHOUT ROWID};

-- One row for each version of a source. `origin` is the key of its name and stated date, which its versions share.
CREATE TABLE brain_sources (
    number {integer} PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    origin BIGINT NOT NULL,
    version BIGINT NOT NULL,
    is_current BIGINT NOT NULL,
    source_type TEXT NOT NULL,
    source_ref TEXT NOT NULL,
    body_hash TEXT NOT NULL,
    characters BIGINT NOT NULL,
    metadata TEXT NOT NULL,
    valid_at BIGINT NOT NULL,
    learned_at BIGINT NOT NULL,
    ingested_by TEXT NOT NULL,
    -- How many of its first characters a model has read.
    read_by_model BIGINT NOT NULL,
    -- For a person's correction, the origin of the source that it corrects.
    corrects BIGINT
);
CREATE UNIQUE INDEX brain_sources_by_origin ON brain_sources (origin, version);

-- A source's passages, in order, are its whole text.
CREATE TABLE brain_passages (
    number {integer} PRIMARY KEY,
    source BIGINT NOT NULL,
    span_start BIGINT NOT NULL,
    span_end BIGINT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX brain_passages_by_source ON brain_passages (source, span_start);

CREATE TABLE brain_forgotten_sources (
    id TEXT PRIMARY KEY,
    -- Lets a watched folder pass over a file that was forgotten.
    origin BIGINT NOT NULL,
    reason TEXT NOT NULL,
    forgotten_by TEXT NOT NULL,
    confirmed_via TEXT NOT NULL,
    forgotten_at BIGINT NOT NULL
) {sqlite: WITHOUT ROWID};

-- An entity's name and type are the best of its aliases'.
CREATE TABLE brain_entities (
    key {integer} PRIMARY KEY,
    id {ordered_text} NOT NULL UNIQUE,
    name TEXT NOT NULL,
    entity_type TEXT NOT NULL
);

CREATE TABLE brain_aliases (
    key {integer} PRIMARY KEY,
    entity BIGINT NOT NULL,
    name TEXT NOT NULL,
    entity_type TEXT NOT NULL,
    normal_form TEXT NOT NULL,
    name_key BIGINT NOT NULL,
    first_word_key BIGINT NOT NULL
);
CREATE INDEX brain_aliases_by_entity ON brain_aliases (entity);
CREATE INDEX brain_aliases_by_name ON brain_aliases (name_key);
CREATE INDEX brain_aliases_by_first_word ON brain_aliases (first_word_key);

-- Which source used which alias, so that a name goes with the last source that knew it.
CREATE TABLE brain_mentions (
    source BIGINT NOT NULL,
    alias BIGINT NOT NULL,
    PRIMARY KEY (source, alias)
) {sqlite: WITHOUT ROWID};

CREATE TABLE brain_merges (
    entity {integer} PRIMARY KEY,
    merged_into BIGINT NOT NULL,
    reason TEXT NOT NULL,
    merged_by TEXT NOT NULL,
    merged_at BIGINT NOT NULL
);

CREATE TABLE brain_facts (
    number {integer} PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    lineage BIGINT NOT NULL,
    claim BIGINT NOT NULL,
    source BIGINT NOT NULL,
    -- 0 for research.
    is_own BIGINT NOT NULL,
    subject BIGINT NOT NULL,
    subject_type TEXT NOT NULL,
    account BIGINT,
    speaker TEXT,
    predicate {ordered_text} NOT NULL,
    value TEXT NOT NULL,
    value_key BIGINT NOT NULL,
    rounding DOUBLE PRECISION NOT NULL,
    modality TEXT NOT NULL,
    condition TEXT,
    period TEXT,
    tier BIGINT NOT NULL,
    confidence DOUBLE PRECISION NOT NULL,
    quote TEXT NOT NULL,
    span_start BIGINT NOT NULL,
    span_end BIGINT NOT NULL,
    valid_at BIGINT NOT NULL,
    day BIGINT NOT NULL,
    learned_at BIGINT NOT NULL,
    lane BIGINT,
    signal BIGINT NOT NULL,
    voice BIGINT NOT NULL,
    status TEXT NOT NULL,
    -- Why it no longer counts, other than age: replaced, overruled, corrected or retracted.
    fate TEXT,
    -- For an overruled fact, the date of the one that was kept. Until then it stood.
    fate_at BIGINT
);
CREATE INDEX brain_facts_by_source ON brain_facts (source);
CREATE INDEX brain_facts_by_lane ON brain_facts (lane, status, is_own, valid_at, confidence) WHERE lane IS NOT NULL;
CREATE INDEX brain_facts_by_signal ON brain_facts (signal, valid_at);
CREATE INDEX brain_facts_by_predicate ON brain_facts (predicate, valid_at);
CREATE INDEX brain_facts_by_subject ON brain_facts (subject, predicate, valid_at);
CREATE INDEX brain_facts_by_account ON brain_facts (account) WHERE account IS NOT NULL;

-- Every stored predicate under each word of its topic, so that a question finds a metric that a table's row made.
CREATE TABLE brain_labels (
    word TEXT NOT NULL,
    predicate {ordered_text} NOT NULL,
    PRIMARY KEY (word, predicate)
) {sqlite: WITHOUT ROWID};
CREATE INDEX brain_labels_by_predicate ON brain_labels (predicate);

-- What a person decided about a claim. It applies again to each new version of the source.
CREATE TABLE brain_rulings (
    origin BIGINT NOT NULL,
    claim BIGINT NOT NULL,
    fate TEXT NOT NULL,
    fate_at BIGINT,
    reason TEXT,
    ruled_by TEXT NOT NULL,
    ruled_at BIGINT NOT NULL,
    PRIMARY KEY (origin, claim)
) {sqlite: WITHOUT ROWID};

CREATE TABLE brain_lanes (
    key {integer} PRIMARY KEY,
    subject BIGINT NOT NULL,
    predicate {ordered_text} NOT NULL,
    -- The last day of its period, as text. A lane with no period has one that sorts after all others.
    period_end {ordered_text} NOT NULL,
    summary TEXT NOT NULL
);
CREATE INDEX brain_lanes_by_subject ON brain_lanes (subject, predicate, period_end);

-- A lane has at most one open contradiction, whose sides are read from its facts.
CREATE TABLE brain_contradictions (
    number {integer} PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    lane BIGINT NOT NULL,
    detected_at BIGINT NOT NULL,
    resolution TEXT
);
CREATE INDEX brain_contradictions_by_lane ON brain_contradictions (lane);

-- The facts that a contradiction had when it was resolved.
CREATE TABLE brain_resolved_facts (
    contradiction BIGINT NOT NULL,
    fact BIGINT NOT NULL,
    is_accepted BIGINT NOT NULL,
    PRIMARY KEY (contradiction, fact)
) {sqlite: WITHOUT ROWID};

-- Running counts of a signal's active facts. Its rung is worked out when it is read, since the settings may change.
CREATE TABLE brain_signal_counts (
    key {integer} PRIMARY KEY,
    predicate {ordered_text} NOT NULL,
    voices BIGINT NOT NULL,
    tier_1 BIGINT NOT NULL,
    tier_2 BIGINT NOT NULL,
    tier_3 BIGINT NOT NULL,
    tier_4 BIGINT NOT NULL,
    tier_5 BIGINT NOT NULL
);
CREATE INDEX brain_signal_counts_by_predicate ON brain_signal_counts (predicate, voices);

CREATE TABLE brain_voices (
    signal BIGINT NOT NULL,
    voice BIGINT NOT NULL,
    facts BIGINT NOT NULL,
    PRIMARY KEY (signal, voice)
) {sqlite: WITHOUT ROWID};

CREATE TABLE brain_decisions (
    number {integer} PRIMARY KEY,
    id {ordered_text} NOT NULL UNIQUE,
    question TEXT NOT NULL,
    proposal TEXT,
    as_of BIGINT,
    asked_by TEXT NOT NULL,
    asked_at BIGINT NOT NULL,
    status TEXT NOT NULL,
    finalization TEXT,
    amendments TEXT NOT NULL,
    needs_review BIGINT NOT NULL,
    -- The last fact that the person can have known of. Only a later one can send the decision back for review.
    horizon BIGINT NOT NULL,
    brief TEXT NOT NULL
);
CREATE INDEX brain_decisions_by_status ON brain_decisions (status, number);
CREATE INDEX brain_decisions_with_proposal ON brain_decisions (status, number) WHERE proposal IS NOT NULL;
CREATE INDEX brain_decisions_to_review ON brain_decisions (number) WHERE needs_review = 1;

CREATE TABLE brain_citations (
    decision BIGINT NOT NULL,
    marker BIGINT NOT NULL,
    fact BIGINT NOT NULL,
    lane BIGINT,
    -- 0 for a mere look-up, until it is finalized, and for a fact whose fall the person has seen.
    is_watched BIGINT NOT NULL,
    trouble TEXT,
    rival BIGINT,
    PRIMARY KEY (decision, marker)
) {sqlite: WITHOUT ROWID};
CREATE INDEX brain_citations_by_fact ON brain_citations (fact);
CREATE INDEX brain_citations_by_lane ON brain_citations (lane) WHERE is_watched = 1;

-- Whose words a brief may hold, for the day that a source is forgotten.
CREATE TABLE brain_decision_sources (
    source BIGINT NOT NULL,
    decision BIGINT NOT NULL,
    PRIMARY KEY (source, decision)
) {sqlite: WITHOUT ROWID};
