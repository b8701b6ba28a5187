-- name: set_change_reason
UPDATE changes SET reason = :reason WHERE memory = :memory AND version = :version

-- name: size_of_links
SELECT sum(length(type) + :row) FROM links WHERE source IN (
    SELECT seq FROM memories WHERE space IN (
        SELECT id FROM spaces WHERE org = :org UNION {open_room_spaces}
    )
)

-- name: size_of_proposals
-- What was merged is in the memory, and counts there.
SELECT sum(length(fields) + length(reason) + :row) FROM proposals
WHERE org = :org AND state <> 'merged'

-- name: size_of_rooms
SELECT sum(size + :row) FROM (
    SELECT length(name) + length(description) AS size FROM rooms WHERE org = :org
    UNION ALL SELECT 0 FROM invites WHERE org = :org
    UNION ALL SELECT length(project) FROM attachments WHERE org = :org
) AS parts

-- name: size_of_spaces
SELECT sum(length(project) + length(place) + :row) FROM spaces WHERE org = :org
