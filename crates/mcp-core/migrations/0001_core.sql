-- Bearer tokens. Only a token's SHA-256 is kept.
CREATE TABLE {prefix}_tokens (
    hash TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    project TEXT,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);

-- The first reply to each idempotency key. `id` and `arguments` are hashes, and `reply` is null once erased.
CREATE TABLE {prefix}_replies (
    id TEXT PRIMARY KEY,
    arguments TEXT NOT NULL,
    reply TEXT,
    labels TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX {prefix}_replies_by_age ON {prefix}_replies (created_at);

-- Signing keys that all processes on the store share.
CREATE TABLE {prefix}_secrets (
    name TEXT PRIMARY KEY,
    secret TEXT NOT NULL
);

-- Browser sign-ins and MCP sessions, by the hash of their id, so that any replica can serve them.
CREATE TABLE {prefix}_sessions (
    hash TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX {prefix}_sessions_by_expiry ON {prefix}_sessions (expires_at);

-- The topics of the latest commits, which waiting processes poll.
{sqlite:
CREATE TABLE {prefix}_signals (
    id INTEGER PRIMARY KEY,
    topic BIGINT NOT NULL
);
}
