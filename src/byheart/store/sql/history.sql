-- These run on the history's own SQLite file, which has one owner.

-- name: history_spaces
-- The scope is `history` while a project is learned, and `declined` once the user has said no.
SELECT {space_columns} FROM spaces ORDER BY id

-- name: decline_space
UPDATE spaces SET scope = 'declined' WHERE id = :space

-- name: move_history
UPDATE spaces SET project = :project WHERE id = :space

-- name: select_episodes
SELECT seq, id, space, source, origin, author, at, weight, reverts, files, text FROM episodes

-- name: episodes_by_seq
{select_episodes} WHERE seq IN :seqs

-- name: episodes_by_id
{select_episodes} WHERE id IN :ids ORDER BY seq

-- name: episode_ids_between
SELECT DISTINCT id FROM episodes WHERE id >= :first AND id <= :last

-- name: episodes_by_origin
{select_episodes} WHERE space = :space AND source = :source AND origin IN :origins

-- name: episodes_after
{select_episodes} WHERE seq > :after ORDER BY seq LIMIT :limit

-- name: episodes_in_slots
{select_episodes} WHERE seq IN (
    SELECT memory FROM passages WHERE space = :space AND slot IN :slots AND length > 0
)

-- name: newest_episodes
{select_episodes}
WHERE space = :space AND source = :source AND weight >= :weight AND at <= :until
ORDER BY at DESC, seq DESC LIMIT :limit

-- name: episodes_at_files
{select_episodes} WHERE seq IN (
    SELECT episode FROM episode_files WHERE space = :space AND path IN :paths
) ORDER BY at DESC, seq DESC LIMIT :limit

-- name: reverting_episodes
{select_episodes} WHERE space = :space AND reverts <> '' AND reverts IN :names

-- name: commit_hashes
SELECT origin FROM episodes WHERE space = :space AND source = 'commit'

-- name: count_episodes
SELECT
    (SELECT count(*) FROM episodes WHERE space = :space AND source = 'commit'),
    (SELECT count(DISTINCT origin) FROM episodes WHERE space = :space AND source = 'conversation'),
    (SELECT count(*) FROM episodes WHERE space = :space)

-- name: count_waiting
SELECT count(*) FROM passages WHERE space = :space AND vector IS NULL AND length > 0

-- name: add_episode
INSERT INTO episodes (id, space, source, origin, author, at, weight, reverts, files, text)
VALUES (:id, :space, :source, :origin, :author, :at, :weight, :reverts, :files, :text)
RETURNING seq

-- name: update_episode
UPDATE episodes SET origin = :origin, at = :at, weight = :weight, reverts = :reverts,
    files = :files, text = :text
WHERE seq = :seq

-- name: delete_episodes
DELETE FROM episodes WHERE seq IN :seqs

-- name: add_episode_file
INSERT INTO episode_files (space, path, episode) VALUES (:space, :path, :episode)
ON CONFLICT DO NOTHING

-- name: clear_episode_files
DELETE FROM episode_files WHERE episode = :episode

-- name: clear_episodes
DELETE FROM episodes WHERE space = :space

-- name: clear_passages
DELETE FROM passages WHERE space = :space

-- name: clear_postings
DELETE FROM postings WHERE space = :space

-- name: clear_checkpoints
DELETE FROM checkpoints WHERE space = :space

-- name: checkpoints
SELECT name, state FROM checkpoints WHERE space = :space AND source = :source

-- name: set_checkpoint
INSERT INTO checkpoints (space, source, name, state) VALUES (:space, :source, :name, :state)
ON CONFLICT (space, source, name) DO UPDATE SET state = excluded.state

-- name: delete_checkpoints
DELETE FROM checkpoints WHERE space = :space AND source = :source AND name IN :names

-- name: tombstones
SELECT value FROM tombstones WHERE org = 'local' AND owner = 'me' AND kind = :kind

-- name: add_tombstone
INSERT INTO tombstones (org, owner, kind, value) VALUES ('local', 'me', :kind, :value)
ON CONFLICT DO NOTHING
