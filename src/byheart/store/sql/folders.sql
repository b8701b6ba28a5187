-- name: find_folder
SELECT space, signature, problems FROM folders JOIN spaces ON id = space
WHERE org = :org AND owner = '' AND scope = 'repo' AND project = :project AND place = :place
    AND root = :root
ORDER BY space

-- name: folder_of
SELECT root, name FROM folders WHERE space = :space

-- name: own_folders
SELECT space, project, root FROM folders JOIN spaces ON id = space
WHERE org = :org AND project IN (SELECT id FROM projects WHERE org = :org AND owner = :owner)
ORDER BY space

-- name: add_folder
INSERT INTO folders (space, root, name, signature, problems) VALUES (:space, :root, :name, '', '[]')

-- name: set_folder
UPDATE folders SET signature = :signature, problems = :problems WHERE space = :space

-- name: invalidate_folder
UPDATE folders SET signature = '', problems = '[]' WHERE space = :space

-- name: folder_files
SELECT name, signature FROM folder_files WHERE space = :space

-- name: folder_file
SELECT signature FROM folder_files WHERE space = :space AND name = :name

-- name: invalidate_faulty_files
UPDATE folder_files SET signature = '' WHERE space = :space AND substr(signature, 1, 1) = '['

-- name: end_replaced_entries
-- The plus keeps SQLite from going through the whole space.
UPDATE memories SET ended_at = :at
WHERE superseded_by = :id AND +space = :space AND state = 'superseded' AND ended_at IS NULL

-- name: set_folder_file
INSERT INTO folder_files (space, name, signature) VALUES (:space, :name, :signature)
ON CONFLICT (space, name) DO UPDATE SET signature = excluded.signature

-- name: delete_folder_files
DELETE FROM folder_files WHERE space = :space AND name IN :names

-- name: entry_columns
memory, entries.space, file, saved_here, hidden_by, hidden_at

-- name: entries_of
SELECT {entry_columns} FROM entries WHERE memory IN :seqs

-- name: present_entries
SELECT id, file, seq FROM entries JOIN memories ON seq = memory
WHERE entries.space = :space AND state <> 'absent'

-- name: entries_saved_here
SELECT seq, id, folders.name, file, entries.space, state = 'absent' FROM entries
JOIN memories ON seq = memory JOIN folders ON folders.space = entries.space
WHERE entries.space IN :spaces AND saved_here = 1 ORDER BY seq

-- name: set_entry
INSERT INTO entries (memory, space, file, saved_here, hidden_by, hidden_at)
VALUES (:memory, :space, :file, :saved_here, :hidden_by, :hidden_at)
ON CONFLICT (memory) DO UPDATE SET file = excluded.file, saved_here = excluded.saved_here,
    hidden_by = excluded.hidden_by, hidden_at = excluded.hidden_at

-- name: entry_copies
-- The rows of these ids in this folder, in every working tree of its project.
{select_memories} WHERE id IN :ids AND space IN (
    SELECT other.id FROM spaces AS own JOIN folders AS own_folder ON own_folder.space = own.id
    JOIN spaces AS other ON other.org = own.org AND other.owner = own.owner
        AND other.scope = own.scope AND other.project = own.project
    JOIN folders ON folders.space = other.id AND folders.name = own_folder.name
    WHERE own.id = :space
)
ORDER BY seq

-- name: repeated_ids
SELECT id, space FROM memories WHERE space IN :spaces AND state <> 'absent' AND id IN (
    SELECT id FROM memories WHERE space IN :spaces AND state <> 'absent'
    GROUP BY id HAVING count(*) > 1
)

-- name: vectors_of
SELECT vector FROM passages WHERE memory = :memory AND length > 0 ORDER BY slot

-- name: delete_changes
DELETE FROM changes WHERE memory = :memory

-- name: absent_entries
SELECT seq FROM memories WHERE space IN :spaces AND state = 'absent'

-- name: all_folders
SELECT DISTINCT root, name FROM folders
