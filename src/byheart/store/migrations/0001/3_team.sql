-- A space of scope `team` has its organisation and an empty owner. A space of scope `room` has
-- the organisation that made it, an empty owner, and the room's id as its place.

CREATE TABLE organisations (
    org TEXT PRIMARY KEY,
    memory_on INTEGER NOT NULL,
    quota INTEGER, -- in bytes; null for no limit
    used INTEGER NOT NULL
);

-- A removed member keeps the row, so that no one else gets the name by accident.
CREATE TABLE members (
    org TEXT NOT NULL,
    member TEXT NOT NULL,
    admin INTEGER NOT NULL,
    read_only INTEGER NOT NULL,
    added_at INTEGER NOT NULL,
    removed_at INTEGER,
    PRIMARY KEY (org, member)
);

-- Rooms and invites reach across organisations, so only the server itself uses these two tables.
CREATE TABLE rooms (
    id TEXT PRIMARY KEY,
    org TEXT NOT NULL,
    space INTEGER NOT NULL REFERENCES spaces,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    archived INTEGER NOT NULL
);

CREATE TABLE invites (
    digest TEXT PRIMARY KEY, -- of the code
    org TEXT NOT NULL,
    owner TEXT NOT NULL,
    room TEXT NOT NULL REFERENCES rooms,
    role TEXT NOT NULL,
    uses_left INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
);

-- A member's place in a room. It alone decides whether they reach the room's space.
CREATE TABLE seats (
    org TEXT NOT NULL,
    owner TEXT NOT NULL,
    room TEXT NOT NULL REFERENCES rooms,
    space INTEGER NOT NULL,
    name TEXT NOT NULL, -- the room's, with a number if the member has another of that name
    role TEXT NOT NULL, -- owner, write or read
    archived INTEGER NOT NULL, -- as the room is
    PRIMARY KEY (org, owner, room)
);
CREATE INDEX seats_by_room ON seats (room);

-- The rooms that a member's recall covers in a project.
CREATE TABLE attachments (
    org TEXT NOT NULL,
    owner TEXT NOT NULL,
    room TEXT NOT NULL,
    project TEXT NOT NULL,
    PRIMARY KEY (org, owner, room, project),
    FOREIGN KEY (org, owner, room) REFERENCES seats ON DELETE CASCADE
);

CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    org TEXT NOT NULL, -- the proposer's; in a room, the author's may be another
    proposer TEXT NOT NULL,
    client TEXT,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    version INTEGER NOT NULL,
    action TEXT NOT NULL, -- revise, replace, forget or erase
    fields TEXT NOT NULL,
    reason TEXT NOT NULL,
    state TEXT NOT NULL, -- waiting, merged or rejected; outdated and lapsed are worked out
    created_at INTEGER NOT NULL,
    decided_by TEXT,
    replacement TEXT -- the id that the new memory of a `replace` gets
);
CREATE INDEX proposals_by_memory ON proposals (memory);
CREATE INDEX proposals_by_proposer ON proposals (org, proposer);

CREATE TABLE vault (
    org TEXT NOT NULL,
    owner TEXT NOT NULL,
    alias TEXT NOT NULL,
    location TEXT NOT NULL,
    context TEXT NOT NULL,
    concepts TEXT NOT NULL,
    PRIMARY KEY (org, owner, alias)
);

CREATE TABLE audit (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    org TEXT NOT NULL,
    at INTEGER NOT NULL,
    actor TEXT, -- null for whoever runs the server
    action TEXT NOT NULL,
    subject TEXT NOT NULL -- an id or a member's name
);
CREATE INDEX audit_by_org ON audit (org, seq);

-- Written in the transaction of the save, so that a retry finds both or neither.
CREATE TABLE receipts (
    org TEXT NOT NULL,
    owner TEXT NOT NULL,
    digest TEXT NOT NULL, -- of the caller's key
    request TEXT NOT NULL, -- a hash of key and arguments, which tells nothing without the key
    id TEXT NOT NULL,
    result TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (org, owner, digest)
);
CREATE INDEX receipts_by_time ON receipts (org, owner, created_at);
