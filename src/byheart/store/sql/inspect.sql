-- name: recent_labels
SELECT kind, status, tags FROM memories WHERE seq IN (
    SELECT seq FROM memories WHERE space IN :spaces AND state = 'active'
    ORDER BY at DESC LIMIT :limit
)

-- name: recent_links
SELECT links.source, links.target FROM links
WHERE (SELECT space FROM memories WHERE seq = links.source) IN :spaces
ORDER BY links.source DESC LIMIT :limit

-- name: activity_by_day
SELECT day, client, event, amount FROM activity
WHERE org = :org AND owner = :owner AND day >= :first

-- name: any_memory
SELECT 1 FROM memories WHERE space IN :spaces LIMIT 1

-- name: open_invites
SELECT room, role, uses_left, expires_at FROM invites
WHERE org = :org AND owner = :owner AND uses_left > 0 AND expires_at > :now
ORDER BY expires_at
