-- name: select_proposals
SELECT p.id, p.org, proposer, client, memory, p.version, action, fields, reason, p.state,
    p.created_at, decided_by, replacement
FROM proposals AS p JOIN memories AS m ON m.seq = p.memory

-- name: still_waiting
p.state = 'waiting' AND p.version = m.version AND p.created_at > :since

-- name: proposals_for
-- The caller's own, those about their memories, and all in the spaces that they look after.
{select_proposals} WHERE m.space IN :spaces AND (:closed = 1 OR ({still_waiting})) AND (
    (p.org = :org AND proposer = :member) OR m.author = :full_name OR m.space IN :kept
    OR (m.author = :member AND m.space IN :team)
)
ORDER BY p.created_at DESC, p.id LIMIT :limit

-- name: find_proposal
{select_proposals} WHERE p.id = :id

-- name: waiting_proposals_by
{select_proposals} WHERE p.org = :org AND proposer = :member AND {still_waiting}

-- name: waiting_proposals_in
SELECT p.memory, p.id, action, fields FROM proposals AS p JOIN memories AS m ON m.seq = p.memory
WHERE m.space IN :spaces AND {still_waiting} ORDER BY p.created_at

-- name: add_proposal
INSERT INTO proposals (
    id, org, proposer, client, memory, version, action, fields, reason, state, created_at,
    decided_by, replacement
) VALUES (
    :id, :org, :proposer, :client, :memory, :version, :action, :fields, :reason, :state,
    :created_at, :decided_by, :replacement
)

-- name: proposals_on
SELECT id, action, fields FROM proposals
WHERE memory = :seq AND version = :version AND state = 'waiting'

-- name: keep_proposal
UPDATE proposals SET version = :version, fields = :fields WHERE id = :id

-- name: proposals_of_erased_memories
-- They went with the memory. The audit log still has their ids, and the memory's after them.
SELECT count(*) FROM audit AS made
WHERE org = :org AND actor = :member AND action = 'proposal.made' AND at > :since
    AND NOT EXISTS (SELECT 1 FROM memories WHERE id = substr(made.subject, :id_length + 2))
    AND substr(subject, 1, :id_length) NOT IN (
        SELECT subject FROM audit
        WHERE org = :org AND actor = :member AND action = 'proposal.withdrawn'
    )

-- name: decide_proposal
UPDATE proposals SET state = :state, decided_by = :by WHERE id = :id AND state = 'waiting'

-- name: delete_old_proposals
-- Of those that were rejected, or can never be merged, a member keeps the newest.
DELETE FROM proposals WHERE id IN (
    SELECT p.id FROM proposals AS p JOIN memories AS m ON m.seq = p.memory
    WHERE p.org = :org AND proposer = :member AND p.state <> 'merged' AND NOT ({still_waiting})
    ORDER BY p.created_at DESC, p.id LIMIT :most OFFSET :kept
)

-- name: delete_proposal
DELETE FROM proposals WHERE id = :id

-- name: delete_proposals_of_replacements
DELETE FROM proposals WHERE org = :org AND proposer = :member AND replacement = :id

-- name: delete_open_proposals
DELETE FROM proposals WHERE org = :org AND proposer = :member AND state = 'waiting'
    AND memory IN (SELECT seq FROM memories WHERE space IN :spaces)
