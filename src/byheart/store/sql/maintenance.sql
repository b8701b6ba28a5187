-- name: sqlite_faults
SELECT quick_check FROM pragma_quick_check WHERE quick_check <> 'ok' LIMIT 1

-- name: all_meta
SELECT key, value FROM meta

-- name: set_meta
INSERT INTO meta (key, value) VALUES (:key, :value)
ON CONFLICT (key) DO UPDATE SET value = excluded.value

-- name: delete_meta
DELETE FROM meta WHERE key = :key AND value = :value

-- name: try_write
-- It changes nothing, and needs the locks and rights of a save.
DELETE FROM memories WHERE seq < 0
