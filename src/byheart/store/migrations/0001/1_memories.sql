-- Times are microseconds since 1970, UTC. Lists and objects are JSON text.

CREATE TABLE meta (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE projects (
    org TEXT NOT NULL,
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (org, owner, id)
) WITHOUT ROWID;

CREATE TABLE checkouts (
    org TEXT NOT NULL,
    owner TEXT NOT NULL,
    marker TEXT NOT NULL,
    project TEXT NOT NULL,
    path TEXT NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (org, owner, marker)
) WITHOUT ROWID;

-- A space is where memories live: it decides who sees them, and has a search index of its own.
CREATE TABLE spaces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    org TEXT NOT NULL,
    owner TEXT NOT NULL, -- empty for a memory folder, which is no one's own
    scope TEXT NOT NULL,
    project TEXT NOT NULL,
    -- The conversation, folder or room, in scopes that have one. A private memory that was
    -- shared waits in a space of its own, with its id as the place.
    place TEXT NOT NULL,
    slots INTEGER NOT NULL DEFAULT 0, -- passages ever added
    changes INTEGER NOT NULL DEFAULT 0 -- counts changes to passages
);
CREATE INDEX spaces_by_owner ON spaces (org, owner, scope, project, place);

CREATE TABLE memories (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    space INTEGER NOT NULL REFERENCES spaces,
    kind TEXT NOT NULL,
    state TEXT NOT NULL,
    status TEXT NOT NULL,
    at INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    superseded_by TEXT,
    ended_at INTEGER, -- the successor's `at`
    expires_at INTEGER,
    version INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    author TEXT NOT NULL,
    source TEXT,
    confidence REAL NOT NULL,
    importance REAL NOT NULL,
    valence REAL NOT NULL,
    helpful INTEGER NOT NULL,
    unhelpful INTEGER NOT NULL,
    access_count INTEGER NOT NULL,
    accessed_at INTEGER,
    preserved_until INTEGER,
    partition TEXT NOT NULL, -- another server's domain or user context, matched exactly
    foreign_id TEXT, -- the id that it had in another server
    key TEXT, -- the name of a preference
    format TEXT NOT NULL, -- `json` when the text is a JSON value
    digest INTEGER NOT NULL, -- of title and text, to find exact repeats
    tags TEXT NOT NULL,
    files TEXT NOT NULL,
    anchors TEXT NOT NULL, -- for each file, the hash of what it held when last confirmed
    concepts TEXT NOT NULL,
    metadata TEXT NOT NULL,
    title TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (id, space)
);
CREATE INDEX memories_by_time ON memories (space, state, at);
CREATE INDEX memories_by_digest ON memories (digest, space);
CREATE INDEX memories_by_foreign_id ON memories (foreign_id) WHERE foreign_id IS NOT NULL;
CREATE INDEX memories_by_successor ON memories (superseded_by) WHERE superseded_by IS NOT NULL;
CREATE INDEX memories_expiring ON memories (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX memories_pinned ON memories (space) WHERE pinned = 1;
CREATE INDEX memories_anchored ON memories (space) WHERE files <> '[]';

CREATE TABLE tags (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    tag TEXT NOT NULL, -- case-folded
    PRIMARY KEY (memory, tag)
) WITHOUT ROWID;

-- One row a version. `was` holds the earlier values of the fields that changed.
CREATE TABLE changes (
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    version INTEGER NOT NULL,
    action TEXT NOT NULL,
    at INTEGER NOT NULL,
    author TEXT,
    source TEXT,
    reason TEXT,
    was TEXT NOT NULL,
    PRIMARY KEY (memory, version)
) WITHOUT ROWID;

CREATE TABLE links (
    source INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    target INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    type TEXT NOT NULL,
    weight REAL NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (source, target, type)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target);

-- The memory folder, in one working tree, that a space of scope `repo` indexes.
CREATE TABLE folders (
    space INTEGER PRIMARY KEY REFERENCES spaces,
    root TEXT NOT NULL,
    name TEXT NOT NULL, -- its path from the root
    signature TEXT NOT NULL, -- of its listing when last read; empty if it must be read again
    problems TEXT NOT NULL
);

CREATE TABLE folder_files (
    space INTEGER NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    signature TEXT NOT NULL,
    PRIMARY KEY (space, name)
) WITHOUT ROWID;

-- Where a memory of scope `repo` is written. When its entry leaves the working tree, the memory
-- stays for its ratings and links, in the state `absent`, which no filter selects.
CREATE TABLE entries (
    memory INTEGER PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    space INTEGER NOT NULL,
    file TEXT NOT NULL,
    saved_here INTEGER NOT NULL, -- then it keeps its text while absent, so it can be recovered
    hidden_by TEXT, -- what replaced it for this user alone
    hidden_at INTEGER
);
CREATE INDEX entries_by_file ON entries (space, file);

CREATE TABLE activity (
    org TEXT NOT NULL,
    owner TEXT NOT NULL,
    client TEXT NOT NULL,
    day INTEGER NOT NULL, -- since 1970
    event TEXT NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (org, owner, client, day, event)
) WITHOUT ROWID;
