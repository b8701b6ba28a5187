-- name: add_organisation
INSERT INTO organisations (org, memory_on, quota, used) VALUES (:org, 1, :quota, 0)
ON CONFLICT (org) DO NOTHING

-- name: organisation
SELECT memory_on, quota, used FROM organisations WHERE org = :org

-- name: set_memory_on
UPDATE organisations SET memory_on = :memory_on WHERE org = :org

-- name: set_quota
UPDATE organisations SET quota = :quota WHERE org = :org

-- name: charge_organisation
UPDATE organisations SET used = used + :bytes WHERE org = :org RETURNING used, quota

-- name: select_members
SELECT org, member, admin, read_only, added_at, removed_at FROM members

-- name: find_member
{select_members} WHERE org = :org AND member = :member

-- name: read_only_member
{find_member} AND read_only = 1

-- name: members_of
{select_members} WHERE org = :org ORDER BY added_at, member

-- name: all_members
{select_members} ORDER BY org, added_at, member

-- name: membership
SELECT removed_at, memory_on FROM members JOIN organisations USING (org)
WHERE org = :org AND member = :member

-- name: set_member
INSERT INTO members (org, member, admin, read_only, added_at)
VALUES (:org, :member, :admin, :read_only, :now)
ON CONFLICT (org, member) DO UPDATE
SET admin = excluded.admin, read_only = excluded.read_only, removed_at = NULL

-- name: remove_member
UPDATE members SET removed_at = coalesce(removed_at, :now), admin = 0
WHERE org = :org AND member = :member

-- name: private_seqs
SELECT seq FROM memories WHERE space IN (SELECT id FROM spaces WHERE org = :org AND owner = :owner)
ORDER BY seq LIMIT :limit

-- name: blank_private_spaces
-- Running servers know a space by its id, so the row stays. The names of its project go.
UPDATE spaces SET scope = 'erased', project = '', place = '' WHERE org = :org AND owner = :owner

-- name: delete_member_activity
DELETE FROM activity WHERE org = :org AND owner = :owner

-- name: add_audit
INSERT INTO audit (org, at, actor, action, subject) VALUES (:org, :at, :actor, :action, :subject)
RETURNING seq

-- name: delete_old_audit
DELETE FROM audit WHERE org = :org AND actor = :actor AND seq <= (
    SELECT seq FROM audit WHERE org = :org AND actor = :actor ORDER BY seq DESC LIMIT 1 OFFSET :kept
)

-- name: audit_page
SELECT seq, at, actor, action, subject FROM audit WHERE org = :org AND seq < :before
ORDER BY seq DESC LIMIT :limit

-- name: find_idempotent_reply
SELECT request, id, result FROM receipts
WHERE org = :org AND owner = :owner AND digest = :digest AND created_at > :since

-- name: add_idempotent_reply
INSERT INTO receipts (org, owner, digest, request, id, result, created_at)
VALUES (:org, :owner, :digest, :request, :id, :result, :now)

-- name: delete_old_idempotent_replies
DELETE FROM receipts WHERE org = :org AND owner = :owner AND created_at <= :since

-- name: set_vault_entry
INSERT INTO vault (org, owner, alias, location, context, concepts)
VALUES (:org, :owner, :alias, :location, :context, :concepts)
ON CONFLICT (org, owner, alias) DO UPDATE
SET location = excluded.location, context = excluded.context, concepts = excluded.concepts

-- name: vault_entries
SELECT alias, location, context, concepts FROM vault WHERE org = :org AND owner = :owner
ORDER BY alias

-- name: delete_vault_entry
DELETE FROM vault WHERE org = :org AND owner = :owner AND alias = :alias

-- name: delete_vault
DELETE FROM vault WHERE org = :org AND owner = :owner

-- name: set_admin
UPDATE members SET admin = :admin WHERE org = :org AND member = :member AND removed_at IS NULL
