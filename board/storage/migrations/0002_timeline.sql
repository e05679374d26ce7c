CREATE TABLE timelines (
    id         INTEGER PRIMARY KEY,
    owner      TEXT NOT NULL,
    session_id TEXT NOT NULL,
    -- Changes whenever the timeline starts afresh, which tells readers to do the same.
    epoch      TEXT NOT NULL,
    -- Numbers every change to an event or an agent, so that a reader can ask for what is new.
    seq        INTEGER NOT NULL,
    -- When it last changed, or its session ended.
    touched_at REAL NOT NULL,
    about      BLOB NOT NULL,
    UNIQUE (owner, session_id)
);
CREATE INDEX timelines_by_age ON timelines (owner, touched_at);

CREATE TABLE timeline_events (
    timeline INTEGER NOT NULL REFERENCES timelines ON DELETE CASCADE,
    id       TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    at       REAL NOT NULL,
    data     BLOB NOT NULL,
    UNIQUE (timeline, id)
);
CREATE INDEX timeline_events_by_seq ON timeline_events (timeline, seq);
CREATE INDEX timeline_events_by_time ON timeline_events (timeline, at);

CREATE TABLE timeline_agents (
    timeline INTEGER NOT NULL REFERENCES timelines ON DELETE CASCADE,
    id       TEXT NOT NULL,
    seq      INTEGER NOT NULL,
    at       REAL NOT NULL,
    data     BLOB NOT NULL,
    UNIQUE (timeline, id)
);
