-- name: select_room_memberships
SELECT org, owner, room, space, name, role, archived FROM seats

-- name: rooms_of_member
{select_room_memberships} WHERE org = :org AND owner = :owner ORDER BY name

-- name: members_of_room
{select_room_memberships} WHERE room = :room ORDER BY org, owner

-- name: set_room_membership
INSERT INTO seats (org, owner, room, space, name, role, archived)
VALUES (:org, :owner, :room, :space, :name, :role, :archived)
ON CONFLICT (org, owner, room) DO UPDATE SET role = excluded.role

-- name: delete_room_membership
DELETE FROM seats WHERE org = :org AND owner = :owner AND room = :room

-- name: add_room
INSERT INTO rooms (id, org, space, name, description, archived)
VALUES (:id, :org, :space, :name, :description, 0)

-- name: find_room
SELECT space, name, description, archived FROM rooms WHERE id = :room

-- name: org_of_room
SELECT org FROM rooms WHERE id = :room

-- name: room_names
SELECT id, name FROM rooms WHERE id IN :rooms

-- name: archive_room
UPDATE rooms SET archived = :archived WHERE id = :room

-- name: archive_room_memberships
UPDATE seats SET archived = :archived WHERE room = :room

-- name: add_invite
INSERT INTO invites (digest, org, owner, room, role, uses_left, expires_at)
VALUES (:digest, :org, :owner, :room, :role, :uses, :expires_at)

-- name: find_invite
SELECT room, role FROM invites WHERE digest = :digest AND expires_at > :now

-- name: use_invite
UPDATE invites SET uses_left = uses_left - 1 WHERE digest = :digest AND uses_left > 0

-- name: delete_room_invites
DELETE FROM invites WHERE room = :room AND expires_at <= :until

-- name: delete_member_invites
DELETE FROM invites WHERE org = :org AND owner = :owner

-- name: attach_room
INSERT INTO attachments (org, owner, room, project) VALUES (:org, :owner, :room, :project)
ON CONFLICT (org, owner, room, project) DO NOTHING

-- name: detach_room
DELETE FROM attachments WHERE org = :org AND owner = :owner AND room = :room AND project = :project

-- name: attached_projects
SELECT project FROM attachments WHERE org = :org AND owner = :owner AND room = :room
ORDER BY project

-- name: ownerless_rooms
SELECT id FROM rooms WHERE rooms.org = :org
    AND NOT EXISTS (SELECT 1 FROM seats WHERE room = rooms.id AND role = 'owner')
