-- name: memory_fields
id, space, kind, state, status, at, pinned, superseded_by, ended_at, expires_at, version,
created_at, updated_at, author, source, confidence, importance, valence, helpful, unhelpful,
access_count, accessed_at, preserved_until, partition, foreign_id, key, format, digest,
tags, files, anchors, concepts, metadata, title, text

-- name: memory_values
:id, :space, :kind, :state, :status, :at, :pinned, :superseded_by, :ended_at, :expires_at, :version,
:created_at, :updated_at, :author, :source, :confidence, :importance, :valence, :helpful,
:unhelpful, :access_count, :accessed_at, :preserved_until, :partition, :foreign_id, :key, :format,
:digest, :tags, :files, :anchors, :concepts, :metadata, :title, :text

-- name: partitions_in
SELECT DISTINCT partition FROM memories WHERE space IN :spaces

-- name: select_memories
SELECT seq, {memory_fields} FROM memories

-- name: add_memory
INSERT INTO memories ({memory_fields}) VALUES ({memory_values}) RETURNING seq

-- name: update_memory
UPDATE memories SET ({memory_fields}) = ({memory_values}) WHERE seq = :seq

-- name: delete_memories
DELETE FROM memories WHERE seq IN :seqs

-- name: memories_by_seq
{select_memories} WHERE seq IN :seqs ORDER BY seq

-- name: memories_by_id
{select_memories} WHERE id IN :ids
UNION ALL
{select_memories} WHERE foreign_id IN :ids AND foreign_id IS NOT NULL

-- name: ids_between
SELECT DISTINCT id FROM memories WHERE id >= :first AND id <= :last

-- name: memories_by_digest
{select_memories} WHERE digest IN :digests AND space IN :spaces ORDER BY seq

-- name: memories_by_source
{select_memories} WHERE source = :source AND space IN :spaces ORDER BY seq

-- name: memories_replaced_by
{select_memories} WHERE superseded_by = :id ORDER BY seq

-- name: memories_after
{select_memories} WHERE seq > :after ORDER BY seq LIMIT :limit

-- name: pinned_memories
{select_memories} WHERE seq IN (SELECT seq FROM memories WHERE pinned = 1 AND space IN :spaces)
    AND state = 'active'
ORDER BY updated_at DESC, seq DESC

-- name: matches_filter
space IN :spaces AND state IN :states AND at BETWEEN :since AND :until
AND (CAST(:utc_offset AS BIGINT) = 0
    OR at - CASE WHEN at % 86400000000 = 0 THEN :utc_offset ELSE 0 END BETWEEN :first AND :last)
AND (:as_of IS NULL OR state = 'active' OR ended_at > :as_of)
AND (:kind IS NULL OR kind = :kind)
AND (:status IS NULL OR status = :status)
AND (:any_partition = 1 OR partition IN :partitions)
AND (space NOT IN :others_write OR author IN :authors)
AND (:tags_needed = 0
    OR (SELECT count(*) FROM tags WHERE memory = seq AND tag IN :tags) >= :tags_needed)

-- name: filtered_seqs
-- As one text, which for a large store is read in half the time of a row each.
SELECT coalesce(group_concat(seq), '') FROM memories WHERE {matches_filter}

-- name: filtered_page
SELECT seq FROM memories
WHERE {matches_filter} AND (at < :until OR seq < :before_seq)
ORDER BY at DESC, seq DESC LIMIT :limit

-- name: filtered_by_use
SELECT seq FROM memories WHERE {matches_filter}
ORDER BY coalesce(accessed_at, created_at) DESC, seq DESC LIMIT :limit OFFSET :offset

-- name: count_by_space
SELECT space, count(*) FROM memories WHERE {matches_filter} GROUP BY space

-- name: clear_tags
DELETE FROM tags WHERE memory = :memory

-- name: add_tag
INSERT INTO tags (memory, tag) VALUES (:memory, :tag)

-- name: add_change
INSERT INTO changes (memory, version, action, at, author, source, reason, was)
VALUES (:memory, :version, :action, :at, :author, :source, :reason, :was)

-- name: changes_of
SELECT memory, version, action, at, author, source, reason, was FROM changes
WHERE memory IN :seqs ORDER BY memory, version

-- name: count_memories
SELECT count(*) FROM memories

-- name: anchored_memories
SELECT seq, files, anchors FROM memories
WHERE seq IN (SELECT seq FROM memories WHERE files <> '[]' AND space IN :spaces)
ORDER BY at > :horizon, at DESC, seq DESC
