-- name: claim_retry
INSERT INTO retries (org, owner, digest, request, created_at)
VALUES (:org, :owner, :digest, :request, :now)
ON CONFLICT (org, owner, digest) DO NOTHING

-- name: claimed_retry
SELECT request, reply, created_at FROM retries
WHERE org = :org AND owner = :owner AND digest = :digest

-- name: finish_retry
UPDATE retries SET reply = :reply
WHERE org = :org AND owner = :owner AND digest = :digest AND reply IS NULL

-- name: release_retry
DELETE FROM retries WHERE org = :org AND owner = :owner AND digest = :digest AND reply IS NULL

-- name: drop_old_retries
DELETE FROM retries WHERE org = :org AND owner = :owner AND created_at <= :before
