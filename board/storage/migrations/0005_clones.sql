-- The identity that each clone last gave its repo, so that the board can follow a change of it.
CREATE TABLE clones (
    owner TEXT NOT NULL,
    id    TEXT NOT NULL,
    data  BLOB NOT NULL,
    PRIMARY KEY (owner, id)
);
