-- name: projects
SELECT id, name FROM projects WHERE org = :org AND owner = :owner ORDER BY name

-- name: project_without_checkouts
SELECT id FROM projects
WHERE org = :org AND owner = :owner AND name = :name
    AND id NOT IN (SELECT project FROM checkouts WHERE org = :org AND owner = :owner)

-- name: add_project
INSERT INTO projects (org, owner, id, name) VALUES (:org, :owner, :id, :name)

-- name: checkouts
SELECT marker, project, path, origin FROM checkouts
WHERE org = :org AND owner = :owner ORDER BY marker

-- name: matching_checkouts
SELECT marker, project, path, origin FROM checkouts
WHERE org = :org AND owner = :owner AND (marker IN :markers OR (origin = :origin AND origin <> ''))
ORDER BY marker

-- name: related_checkouts
-- Those of the marked clones' projects, and those whose repository has this name.
SELECT marker, project, path, origin FROM checkouts
WHERE org = :org AND owner = :owner AND (
    project IN (
        SELECT project FROM checkouts WHERE org = :org AND owner = :owner AND marker IN :markers
    )
    OR substr(origin, length(origin) - length(:ending) + 1) = :ending
)
ORDER BY marker

-- name: set_checkout
INSERT INTO checkouts (org, owner, marker, project, path, origin)
VALUES (:org, :owner, :marker, :project, :path, :origin)
ON CONFLICT (org, owner, marker) DO UPDATE
SET project = excluded.project, path = excluded.path, origin = excluded.origin

-- name: move_checkouts
UPDATE checkouts SET project = :target WHERE org = :org AND owner = :owner AND project = :project

-- name: move_spaces
UPDATE spaces SET project = :target WHERE org = :org AND owner IN (:owner, '') AND project = :project

-- name: move_space
UPDATE spaces SET project = :target WHERE id = :space

-- name: rename_project
UPDATE projects SET name = :name WHERE org = :org AND owner = :owner AND id = :id

-- name: delete_project
DELETE FROM projects WHERE org = :org AND owner = :owner AND id = :project

-- name: project_names
-- On a team server. A name that only a teammate's private memories use is theirs alone.
SELECT project FROM spaces WHERE org = :org AND owner = :owner AND project <> ''
UNION
SELECT project FROM spaces WHERE org = :org AND owner = '' AND scope = 'team' AND project <> ''
ORDER BY project
