-- name: count_states
SELECT state, count(*) FROM memories WHERE space IN :spaces AND state <> 'absent'
GROUP BY state LIMIT :limit

-- name: any_imported_from
SELECT 1 FROM memories
WHERE foreign_id IS NOT NULL AND source = :source AND space IN :spaces LIMIT 1

-- name: count_since
SELECT count(*) FROM memories WHERE space IN :spaces AND state = 'active' AND created_at >= :since

-- name: count_kinds
SELECT kind, count(*) AS n FROM memories WHERE space IN :spaces AND state = 'active'
GROUP BY kind ORDER BY n DESC, kind LIMIT :limit

-- name: count_tags
SELECT tag, count(*) AS n FROM tags JOIN memories ON seq = memory
WHERE space IN :spaces AND state = 'active' GROUP BY tag ORDER BY n DESC, tag LIMIT :limit

-- name: active_after
{select_memories} WHERE seq > :after AND +space IN :spaces AND state = 'active'
ORDER BY seq LIMIT :limit

-- name: first_vectors
SELECT memory, vector FROM passages WHERE space IN :spaces AND start = 0 AND flags & 1 = 1
ORDER BY stop

-- name: changed_for
SELECT DISTINCT memory FROM changes JOIN memories ON seq = memory
WHERE space IN :spaces AND reason = :reason

-- name: preference_memories
{select_memories} WHERE space IN :spaces AND state = 'active' AND kind = 'preference'
ORDER BY at DESC, seq DESC LIMIT :limit

-- name: beyond_newest
SELECT seq FROM memories WHERE space = :space AND state = 'active'
ORDER BY at DESC, seq DESC LIMIT :limit OFFSET :kept
