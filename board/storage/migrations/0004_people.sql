-- A browser's cookie is recorded as a machine's token is: `kind` is 'token' or 'cookie'.
ALTER TABLE tokens ADD COLUMN kind TEXT NOT NULL DEFAULT 'token';

-- What ends all of one person's credentials, including those that the board never saw.
CREATE TABLE people (
    owner       TEXT PRIMARY KEY,
    removed_at  REAL,
    is_removed  INTEGER NOT NULL,
    login       TEXT,
    unlisted_at REAL
);
