-- name: erased_among
SELECT id FROM erased_ids WHERE id IN :ids

-- name: clear_erased_ids
DELETE FROM erased_ids

-- name: add_erased_id
INSERT INTO erased_ids (id) VALUES (:id) ON CONFLICT DO NOTHING

-- name: kept_ids
SELECT id, kept FROM merged_ids WHERE id IN :ids

-- name: set_merged_id
INSERT INTO merged_ids (id, kept) VALUES (:id, :kept)
ON CONFLICT (id) DO UPDATE SET kept = excluded.kept

-- name: take_merged_ids
DELETE FROM merged_ids WHERE kept IN :ids RETURNING id

-- name: sync_state
SELECT state FROM sync_state

-- name: set_sync_state
INSERT INTO sync_state (id, state) VALUES (1, :state)
ON CONFLICT (id) DO UPDATE SET state = excluded.state

-- name: synced_at
SELECT synced_at FROM sync_state

-- name: set_synced_at
UPDATE sync_state SET synced_at = :at

-- name: add_to_outbox
INSERT INTO sync_outbox (id) SELECT :id FROM sync_state WHERE true ON CONFLICT DO NOTHING

-- name: fill_outbox
INSERT INTO sync_outbox (id)
SELECT id FROM memories WHERE space IN (
    SELECT id FROM spaces WHERE org = :org AND owner = :owner AND scope IN :scopes
)
UNION SELECT id FROM erased_ids WHERE true
ON CONFLICT DO NOTHING

-- name: outbox
-- In the order of saving, so that other machines list them in the same order.
SELECT id FROM sync_outbox
ORDER BY (SELECT min(seq) FROM memories WHERE memories.id = sync_outbox.id), id

-- name: any_in_outbox
SELECT 1 FROM sync_outbox LIMIT 1

-- name: take_from_outbox
DELETE FROM sync_outbox WHERE id IN :ids RETURNING id

-- name: own_memories_by_id
{select_memories} WHERE id IN :ids AND EXISTS (
    SELECT 1 FROM spaces WHERE spaces.id = memories.space AND org = :org AND owner = :owner
)
ORDER BY seq

-- name: documents_by_id
SELECT id, left_at, body FROM sync_documents WHERE id IN :ids

-- name: add_document
INSERT INTO sync_documents (id, serial, conflicted, left_at, body)
VALUES (:id, :serial, :conflicted, :left_at, :body)

-- name: update_document
UPDATE sync_documents
SET serial = :serial, conflicted = :conflicted, left_at = :left_at, body = :body WHERE id = :id

-- name: blank_documents
UPDATE sync_documents SET body = NULL, conflicted = 0 WHERE id IN :ids

-- name: unsent_pages
SELECT DISTINCT number / :size FROM sync_documents WHERE serial > :sent

-- name: settle_document
UPDATE sync_documents SET conflicted = 0 WHERE id = :id AND conflicted = 1

-- name: documents_between
SELECT id, body FROM sync_documents
WHERE number >= :start AND number < :stop AND body IS NOT NULL ORDER BY number

-- name: is_conflicted
SELECT 1 FROM sync_documents WHERE id = :id AND conflicted = 1

-- name: conflicted_documents
SELECT seq FROM memories
WHERE id IN (SELECT id FROM sync_documents WHERE conflicted = 1)
    AND +space IN :spaces AND state = 'active'
ORDER BY seq

-- name: waiting_links_from
SELECT source, target FROM sync_waiting_links WHERE source IN :ids

-- name: add_waiting_link
INSERT INTO sync_waiting_links (source, target) VALUES (:source, :target) ON CONFLICT DO NOTHING

-- name: delete_waiting_links
DELETE FROM sync_waiting_links WHERE source IN :ids

-- name: sources_of_arrived_targets
SELECT DISTINCT source FROM sync_waiting_links
JOIN sync_documents
    ON sync_documents.id = coalesce((SELECT kept FROM merged_ids WHERE id = target), target)
WHERE left_at IS NULL

-- name: add_arrival
INSERT INTO sync_arrivals (id) VALUES (:id) ON CONFLICT DO NOTHING

-- name: add_project_to_arrivals
INSERT INTO sync_arrivals (id)
SELECT id FROM memories WHERE space IN (
    SELECT id FROM spaces WHERE org = :org AND owner = :owner AND project = :project
)
ON CONFLICT DO NOTHING

-- name: delete_plain_arrivals
-- Nearly all of them: those that were not replaced, and whose text no other memory has.
DELETE FROM sync_arrivals WHERE NOT EXISTS (
    SELECT 1 FROM memories AS m WHERE m.id = sync_arrivals.id AND (
        m.superseded_by IS NOT NULL
        OR EXISTS (SELECT 1 FROM memories AS o WHERE o.digest = m.digest AND o.seq <> m.seq)
    )
)

-- name: active_ids_by_digest
SELECT id FROM memories WHERE digest IN :digests AND state = 'active' ORDER BY id

-- name: arrivals
SELECT id FROM sync_arrivals ORDER BY id

-- name: delete_arrivals
DELETE FROM sync_arrivals WHERE id IN :ids

-- name: sync_files
SELECT path, signature, name FROM sync_files

-- name: any_unread_file
SELECT 1 FROM sync_files WHERE name = '' LIMIT 1

-- name: set_sync_file
INSERT INTO sync_files (path, signature, name) VALUES (:path, :signature, :name)
ON CONFLICT (path) DO UPDATE SET signature = excluded.signature, name = excluded.name

-- name: delete_sync_files
DELETE FROM sync_files WHERE path IN :paths

-- name: clear_sync_files
DELETE FROM sync_files

-- name: delete_checkouts
DELETE FROM checkouts WHERE org = :org AND owner = :owner AND marker IN :markers
