-- All of this is about the machine's own user, so no table names an owner.

-- The ids of erased memories, which neither sync nor an import brings back.
CREATE TABLE erased_ids (
    id TEXT PRIMARY KEY
) WITHOUT ROWID;

-- When two machines saved the same memory, one id is kept and the other leads to it.
CREATE TABLE merged_ids (
    id TEXT PRIMARY KEY,
    kept TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX merged_ids_by_kept ON merged_ids (kept);

-- One row, from the first sync on.
CREATE TABLE sync_state (
    id INTEGER PRIMARY KEY,
    synced_at INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL
);

-- The memories that have changed since their documents were made.
CREATE TABLE sync_outbox (
    id TEXT PRIMARY KEY
) WITHOUT ROWID;

-- Each memory in the form in which it travels.
CREATE TABLE sync_documents (
    number INTEGER PRIMARY KEY AUTOINCREMENT, -- decides its page in the folder
    id TEXT NOT NULL UNIQUE,
    serial INTEGER NOT NULL, -- of the first sending that has it as it is now
    conflicted INTEGER NOT NULL, -- whether it has texts that no one has chosen between
    left_at INTEGER, -- the memory's version before it moved to a scope that does not travel
    body BLOB -- null once it is merged into another, or between an erase and the next sync
);
CREATE INDEX sync_documents_by_serial ON sync_documents (serial);
CREATE INDEX sync_documents_conflicted ON sync_documents (id) WHERE conflicted = 1;

-- Links that arrived before their target.
CREATE TABLE sync_waiting_links (
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (source, target)
) WITHOUT ROWID;

-- Memories that arrived, and are still to be compared with the others.
CREATE TABLE sync_arrivals (
    id TEXT PRIMARY KEY
) WITHOUT ROWID;

-- The files of the folder, as they were when last read.
CREATE TABLE sync_files (
    path TEXT PRIMARY KEY,
    signature TEXT NOT NULL,
    name TEXT NOT NULL -- the one that it was written under; empty if it must be read again
) WITHOUT ROWID;
