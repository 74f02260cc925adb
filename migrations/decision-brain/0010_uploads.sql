-- What became of each item of a recent upload, so that its page can be opened again. `place` is its row on that page.
CREATE TABLE brain_upload_results (
    upload TEXT NOT NULL,
    place BIGINT NOT NULL,
    uploaded_at BIGINT NOT NULL,
    source BIGINT,
    name TEXT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (upload, place)
) {sqlite: WITHOUT ROWID};
