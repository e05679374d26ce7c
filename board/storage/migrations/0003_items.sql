-- An item is one JSON document. The other columns repeat what lists filter and sort by.
CREATE TABLE items (
    id        INTEGER PRIMARY KEY,
    owner     TEXT NOT NULL,
    repo      TEXT NOT NULL,
    repo_name TEXT NOT NULL,
    state     TEXT NOT NULL,
    rank      INTEGER NOT NULL,
    live      INTEGER NOT NULL,
    data      BLOB NOT NULL
);
CREATE INDEX items_in_order ON items (rank, id, owner, repo, repo_name);
CREATE INDEX items_by_state ON items (state, rank, id, owner, repo, repo_name);
CREATE INDEX items_by_repo ON items (repo, rank, id, owner, state);
CREATE INDEX items_that_are_live ON items (id) WHERE live;

-- Append-only. Artifacts are entries too.
CREATE TABLE item_history (
    item   INTEGER NOT NULL REFERENCES items,
    number INTEGER NOT NULL,
    data   BLOB NOT NULL,
    body   TEXT NOT NULL,
    PRIMARY KEY (item, number)
);

-- Each repo that has had an item. On a team, the newest row for a repo is the one in force.
CREATE TABLE item_repos (
    owner TEXT NOT NULL,
    repo  TEXT NOT NULL,
    data  BLOB NOT NULL,
    UNIQUE (owner, repo)
);
