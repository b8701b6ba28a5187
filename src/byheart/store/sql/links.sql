-- name: links_of
SELECT l.source, l.target, s.id, t.id, s.space, t.space, l.type, l.weight, l.created_at, l.updated_at
FROM (
    SELECT * FROM links WHERE source IN :seqs UNION SELECT * FROM links WHERE target IN :seqs
) AS l
JOIN memories AS s ON s.seq = l.source
JOIN memories AS t ON t.seq = l.target
ORDER BY l.weight DESC, l.source, l.target, l.type

-- name: set_link
INSERT INTO links (source, target, type, weight, created_at, updated_at)
VALUES (:source, :target, :type, :weight, :created_at, :updated_at)
ON CONFLICT (source, target, type) DO UPDATE
SET weight = excluded.weight, updated_at = excluded.updated_at

-- name: find_link
SELECT weight FROM links WHERE source = :source AND target = :target AND type = :type

-- name: count_links_from
SELECT count(*) FROM links WHERE source = :source

-- name: delete_links
DELETE FROM links WHERE source = :source AND target = :target AND (:type IS NULL OR type = :type)

-- name: count_link_types
SELECT type, count(*) AS n FROM links
JOIN memories AS s ON s.seq = links.source JOIN memories AS t ON t.seq = links.target
WHERE s.space IN :spaces AND t.space IN :spaces GROUP BY type ORDER BY n DESC, type LIMIT :limit
