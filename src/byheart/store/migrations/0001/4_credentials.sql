-- Every secret that the server hands out, by its SHA-256. The secret itself is never kept.
CREATE TABLE credentials (
    digest TEXT PRIMARY KEY,
    org TEXT NOT NULL,
    owner TEXT NOT NULL,
    kind TEXT NOT NULL, -- key, link, session, code, access or refresh
    id TEXT NOT NULL, -- its public name; the code and the tokens of one OAuth grant share it
    read_only INTEGER NOT NULL,
    details TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    spent_at INTEGER -- a spent secret is kept until it expires, so that a second use is noticed
);
CREATE INDEX credentials_by_owner ON credentials (org, owner, id);
CREATE INDEX credentials_by_expiry ON credentials (expires_at);

CREATE TABLE passwords (
    org TEXT NOT NULL,
    owner TEXT NOT NULL,
    hash TEXT NOT NULL,
    PRIMARY KEY (org, owner)
);

-- By the digest of the name that was typed, so that unknown names are treated like known ones.
CREATE TABLE sign_in_attempts (
    name TEXT PRIMARY KEY,
    org TEXT NOT NULL, -- empty: the row is the server's
    attempts INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
);

CREATE TABLE oauth_clients (
    id TEXT PRIMARY KEY,
    org TEXT NOT NULL, -- empty: a client registers before anyone signs in
    registration TEXT NOT NULL,
    expires_at INTEGER -- cleared once a member lets it in
);
