-- name: space_columns
id, org, owner, scope, project, place, slots, changes

-- name: spaces_here
-- The private original of a shared memory serves only where the folders lack its entry.
SELECT {space_columns} FROM spaces
WHERE org = :org AND owner = :owner AND scope IN ('user', 'project')
    AND (scope = 'user' OR project IN :projects OR :everywhere)
    AND (place = '' OR NOT EXISTS (
        SELECT 1 FROM memories
        WHERE memories.id = spaces.place AND space IN :folders AND state <> 'absent'
    ))
UNION ALL
SELECT {space_columns} FROM spaces WHERE id IN :folders
UNION ALL
SELECT {space_columns} FROM spaces
WHERE org = :org AND owner = :owner AND scope = 'session' AND project = '' AND place = :session
ORDER BY id

-- name: own_spaces
SELECT {space_columns} FROM spaces WHERE org = :org AND owner = :owner ORDER BY id

-- name: spaces_by_id
SELECT {space_columns} FROM spaces WHERE id IN :ids

-- name: find_space
-- Two projects that turn out to be one keep both their spaces. New memories go to the first.
SELECT {space_columns} FROM spaces
WHERE org = :org AND owner = :owner AND scope = :scope AND project = :project AND place = :place
ORDER BY id

-- name: add_space
INSERT INTO spaces (org, owner, scope, project, place)
VALUES (:org, :owner, :scope, :project, :place)
RETURNING {space_columns}

-- name: open_room_spaces
SELECT space FROM seats WHERE seats.org = :org AND seats.owner = :owner AND archived = 0

-- name: shared_spaces
SELECT {space_columns} FROM spaces WHERE org = :org AND owner = '' AND scope = 'team'
UNION ALL
SELECT {space_columns} FROM spaces WHERE id IN ({open_room_spaces})
ORDER BY id

-- name: shared_spaces_here
-- The empty project stands for all of them.
SELECT {space_columns} FROM spaces
WHERE org = :org AND owner = '' AND scope = 'team' AND (project IN :projects OR :everywhere = 1)
UNION ALL
SELECT {space_columns} FROM spaces WHERE id IN (
    SELECT space FROM seats JOIN attachments USING (org, owner, room)
    WHERE seats.org = :org AND seats.owner = :owner AND archived = 0
        AND (attachments.project IN :projects OR :everywhere = 1)
)
ORDER BY id

-- name: own_expired_memories
-- Only session memories expire. Going by space skips those of users who never came back.
{select_memories} WHERE seq IN (
    SELECT seq FROM spaces CROSS JOIN memories
    WHERE {any_expired} AND org = :org AND owner = :owner AND scope = 'session'
        AND space = spaces.id AND state = 'active' AND +expires_at <= :now
)

-- name: any_expired
-- Spares most calls a look into each of their past sessions.
EXISTS (SELECT 1 FROM memories WHERE expires_at <= :now AND expires_at IS NOT NULL)

-- name: blank_empty_spaces
UPDATE spaces SET scope = 'erased', project = '', place = ''
WHERE org = :org AND owner = :owner AND scope <> 'erased'
    AND NOT EXISTS (SELECT 1 FROM memories WHERE space = spaces.id)
