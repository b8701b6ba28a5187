-- The search index. All of it is derived from `memories`.

-- A slot is never reused: a dropped passage stays, with length 0, so that running processes
-- learn of it.
CREATE TABLE passages (
    space INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    changed INTEGER NOT NULL, -- the space's `changes` when this row last changed
    memory INTEGER NOT NULL,
    at INTEGER NOT NULL,
    flags INTEGER NOT NULL,
    length INTEGER NOT NULL, -- in terms
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    vector BLOB, -- int8; empty when the model cannot read the text
    PRIMARY KEY (space, slot)
);
CREATE INDEX passages_by_change ON passages (space, changed);
CREATE INDEX passages_by_memory ON passages (memory);
CREATE INDEX passages_pending ON passages (space, slot) WHERE vector IS NULL AND length > 0;

-- For one term, the passages that hold it within one block of slots. Blocks lead the key so
-- that writes stay at the end of the tree.
CREATE TABLE postings (
    space INTEGER NOT NULL,
    block INTEGER NOT NULL,
    term TEXT NOT NULL,
    entries BLOB NOT NULL,
    PRIMARY KEY (space, block, term)
) WITHOUT ROWID;
