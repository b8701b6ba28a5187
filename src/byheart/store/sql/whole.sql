-- name: partitions_in
SELECT DISTINCT partition FROM memories WHERE space IN :spaces

-- name: seqs_by_time
SELECT seq, at FROM memories WHERE space IN :spaces ORDER BY at > :horizon, at DESC, seq DESC

-- name: seqs_by_use
SELECT seq, at FROM memories WHERE space IN :spaces
ORDER BY coalesce(accessed_at, created_at) DESC, seq DESC

-- name: concept_rows
SELECT seq, concepts, tags, partition, kind, valence, importance, updated_at FROM memories
WHERE {matches_filter}

-- name: any_imported_from
SELECT 1 FROM memories
WHERE foreign_id IS NOT NULL AND source = :source AND space IN :spaces LIMIT 1

-- name: foreign_ids_in
SELECT foreign_id FROM memories WHERE foreign_id IS NOT NULL AND space IN :spaces
