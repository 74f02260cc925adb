-- Where in its file each piece of a source's text stood. `places` is a JSON list of [start, end, place], and the span
-- covers them all.
CREATE TABLE brain_places (
    source BIGINT NOT NULL,
    span_start BIGINT NOT NULL,
    span_end BIGINT NOT NULL,
    places TEXT NOT NULL,
    PRIMARY KEY (source, span_start)
);
