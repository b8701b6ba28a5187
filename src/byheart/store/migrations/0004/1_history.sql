-- What is learned from commits and conversations. These tables have rows only in
-- `history/history.db`, a store of its own that is never exported, synced or served.

CREATE TABLE episodes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, -- what `passages` calls `memory`
    id TEXT NOT NULL, -- a commit keeps it through a rebase, so two rows may share one
    space INTEGER NOT NULL REFERENCES spaces,
    source TEXT NOT NULL, -- `commit` or `conversation`
    origin TEXT NOT NULL, -- the commit's hash, or the conversation's id
    author TEXT NOT NULL, -- the commit's author, or the conversation's client
    at INTEGER NOT NULL,
    weight INTEGER NOT NULL, -- 0 names a change, 1 describes it, 2 gives a reason or a decision
    reverts TEXT NOT NULL, -- the hash or the subject of the commit that it undoes
    files TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX episodes_by_id ON episodes (id);
CREATE INDEX episodes_by_origin ON episodes (space, source, origin);
CREATE INDEX episodes_by_time ON episodes (space, source, at);
CREATE INDEX episodes_reverting ON episodes (space, reverts) WHERE reverts <> '';

-- Only of episodes that say enough to be sent at a file.
CREATE TABLE episode_files (
    space INTEGER NOT NULL,
    path TEXT NOT NULL,
    episode INTEGER NOT NULL REFERENCES episodes ON DELETE CASCADE,
    PRIMARY KEY (space, path, episode)
) WITHOUT ROWID;
CREATE INDEX episode_files_by_episode ON episode_files (episode);

-- How far a working tree's commits, or a conversation, have been read.
CREATE TABLE checkpoints (
    space INTEGER NOT NULL REFERENCES spaces,
    source TEXT NOT NULL,
    name TEXT NOT NULL,
    state TEXT NOT NULL, -- JSON, which the source's reader defines
    PRIMARY KEY (space, source, name)
) WITHOUT ROWID;

-- What must not be learned again. Neither holds any text.
CREATE TABLE tombstones (
    org TEXT NOT NULL,
    owner TEXT NOT NULL,
    kind TEXT NOT NULL, -- `id` for a forgotten episode, `words` for a sentence that was erased
    value TEXT NOT NULL,
    PRIMARY KEY (org, owner, kind, value)
) WITHOUT ROWID;
