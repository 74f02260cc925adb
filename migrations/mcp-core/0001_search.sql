-- Each indexed text, and its sentence vectors once `model` has made them. `batch` grows as vectors are written.
CREATE TABLE {prefix}_search_documents (
    collection TEXT NOT NULL,
    id BIGINT NOT NULL,
    stamp BIGINT NOT NULL,
    model {ordered_text} NOT NULL DEFAULT '',
    batch BIGINT NOT NULL DEFAULT 0,
    vectors {bytes},
    body TEXT NOT NULL,
    PRIMARY KEY (collection, id)
);
CREATE INDEX {prefix}_search_documents_by_model ON {prefix}_search_documents (model, collection, batch);

-- The terms of the newest documents, until there are enough of them for a segment.
CREATE TABLE {prefix}_search_fresh (
    collection TEXT NOT NULL,
    id BIGINT NOT NULL,
    stamp BIGINT NOT NULL,
    terms {bytes} NOT NULL,
    PRIMARY KEY (collection, id)
) {sqlite: WITHOUT ROWID};

-- Runs of older documents. A segment's pages are numbered from `first_page` on.
CREATE TABLE {prefix}_search_segments (
    first_page {integer} PRIMARY KEY,
    collection TEXT NOT NULL,
    page_count BIGINT NOT NULL,
    size BIGINT NOT NULL,
    lowest_id BIGINT NOT NULL,
    highest_id BIGINT NOT NULL,
    stamp BIGINT NOT NULL,
    entries {bytes} NOT NULL
);
CREATE INDEX {prefix}_search_segments_by_collection ON {prefix}_search_segments (collection, first_page);

CREATE TABLE {prefix}_search_pages (
    number {integer} PRIMARY KEY,
    postings {bytes} NOT NULL
);

-- One row: which process may embed, until when, and the number of the last batch of vectors.
CREATE TABLE {prefix}_search_lease (
    id {integer} PRIMARY KEY,
    holder BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    batch BIGINT NOT NULL
);
