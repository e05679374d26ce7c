-- The roster is read once, at start, and never queried, so a session is one JSON document.
CREATE TABLE sessions (
    owner      TEXT NOT NULL,
    session_id TEXT NOT NULL,
    data       BLOB NOT NULL,
    PRIMARY KEY (owner, session_id)
);

-- Credentials are signed, not stored. These are the records of their use.
CREATE TABLE tokens (
    id           TEXT PRIMARY KEY,
    owner        TEXT NOT NULL,
    label        TEXT NOT NULL,
    created_at   REAL NOT NULL,
    last_used_at REAL,
    revoked_at   REAL
);

-- Invite codes that were redeemed and cookies that signed out, until they would have expired.
CREATE TABLE spent (
    id         TEXT PRIMARY KEY,
    expires_at REAL NOT NULL
);

-- Rewritten by the health check, to prove that the database can be written.
CREATE TABLE health (checks INTEGER NOT NULL);
INSERT INTO health VALUES (0);
