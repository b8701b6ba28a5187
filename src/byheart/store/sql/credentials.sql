-- name: add_credential
INSERT INTO credentials (digest, org, owner, kind, id, read_only, details, created_at, expires_at)
VALUES (:digest, :org, :owner, :kind, :id, :read_only, :details, :created_at, :expires_at)

-- name: live_credentials
SELECT digest, org, owner, kind, id, read_only, details, created_at, expires_at, spent_at, used_at
FROM credentials WHERE (expires_at IS NULL OR expires_at > :now)

-- name: credential_by_digest
{live_credentials} AND digest = :digest

-- name: credentials_of_member
{live_credentials} AND org = :org AND owner = :owner AND kind = :kind AND spent_at IS NULL
ORDER BY created_at, id

-- name: spend_credential
UPDATE credentials SET spent_at = :now WHERE digest = :digest AND spent_at IS NULL

-- name: spend_refresh_tokens
UPDATE credentials SET spent_at = :now
WHERE org = :org AND owner = :owner AND id = :id AND kind = 'refresh' AND spent_at IS NULL

-- name: count_credentials
SELECT count(*) FROM credentials WHERE org = :org AND owner = :owner AND kind = :kind

-- name: revoke_credential
DELETE FROM credentials WHERE org = :org AND owner = :owner AND id = :id

-- name: revoke_credentials_of_kind
DELETE FROM credentials WHERE org = :org AND owner = :owner AND kind = :kind

-- name: revoke_credentials_of_member
DELETE FROM credentials WHERE org = :org AND owner = :owner

-- name: drop_expired_credentials
DELETE FROM credentials WHERE expires_at <= :now

-- name: password_hash
SELECT hash FROM passwords WHERE org = :org AND owner = :owner

-- name: set_password
INSERT INTO passwords (org, owner, hash) VALUES (:org, :owner, :hash)
ON CONFLICT (org, owner) DO UPDATE SET hash = excluded.hash

-- name: delete_password
DELETE FROM passwords WHERE org = :org AND owner = :owner

-- name: count_sign_in_attempt
INSERT INTO sign_in_attempts (name, org, attempts, expires_at) VALUES (:name, '', 1, :expires_at)
ON CONFLICT (name) DO UPDATE SET attempts = sign_in_attempts.attempts + 1
RETURNING attempts, expires_at

-- name: clear_sign_in_attempts
DELETE FROM sign_in_attempts WHERE name = :name

-- name: drop_expired_sign_in_attempts
DELETE FROM sign_in_attempts WHERE expires_at <= :now

-- name: add_oauth_client
INSERT INTO oauth_clients (id, org, registration, expires_at)
VALUES (:id, '', :registration, :expires_at)

-- name: oauth_client
SELECT registration FROM oauth_clients WHERE id = :id

-- name: keep_oauth_client
UPDATE oauth_clients SET expires_at = NULL WHERE id = :id

-- name: drop_unused_oauth_clients
DELETE FROM oauth_clients WHERE expires_at <= :now OR id IN (
    SELECT id FROM oauth_clients WHERE expires_at IS NOT NULL
    ORDER BY expires_at DESC LIMIT 100 OFFSET :most
)

-- name: members_without_access
SELECT member FROM members AS m WHERE org = :org AND removed_at IS NULL
    AND NOT EXISTS (SELECT 1 FROM passwords WHERE org = m.org AND owner = m.member)
    AND NOT EXISTS (SELECT 1 FROM credentials WHERE org = m.org AND owner = m.member AND kind <> 'link')
    AND NOT EXISTS (SELECT 1 FROM activity WHERE org = m.org AND owner = m.member)
    AND NOT EXISTS (SELECT 1 FROM seats WHERE org = m.org AND owner = m.member)

-- name: note_use_of_credential
UPDATE credentials SET used_at = :now
WHERE org = :org AND owner = :owner AND id = :id AND spent_at IS NULL
