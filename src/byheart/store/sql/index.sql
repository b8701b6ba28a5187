-- name: advance_space
UPDATE spaces SET slots = slots + :slots, changes = changes + 1 WHERE id = :space
RETURNING slots, changes

-- name: add_passage
INSERT INTO passages (space, slot, changed, memory, at, flags, length, start, stop, vector)
VALUES (:space, :slot, :changed, :memory, :at, :flags, :length, :start, :stop, :vector)

-- name: drop_passages
UPDATE passages SET changed = :changed, at = 0, flags = 0, length = 0, start = 0, stop = 0,
    vector = NULL
WHERE memory = :memory AND length > 0

-- name: mark_passages
-- The two lowest flags come from the memory, the others from the passage's text.
UPDATE passages SET changed = :changed, at = :at, flags = (flags & ~3) | :flags
WHERE memory = :memory AND length > 0

-- name: add_postings
INSERT INTO postings (space, block, term, entries) VALUES (:space, :block, :term, :entries)
ON CONFLICT (space, block, term) DO UPDATE SET entries = CAST(entries || excluded.entries AS BLOB)

-- name: dropped_slots
SELECT space, slot FROM passages WHERE memory IN :seqs AND length = 0

-- name: block_postings
SELECT term, entries FROM postings WHERE space = :space AND block = :block

-- name: set_postings
UPDATE postings SET entries = :entries WHERE space = :space AND block = :block AND term = :term

-- name: delete_postings
DELETE FROM postings WHERE space = :space AND block = :block AND term = :term

-- name: postings_of
SELECT term, entries FROM postings WHERE space = :space AND block IN :blocks AND term IN :terms

-- name: terms_between
SELECT term, sum(length(entries)) FROM postings
WHERE space = :space AND block IN :blocks AND term >= :low AND term < :high GROUP BY term

-- name: active_in_slots
SELECT memory FROM passages WHERE space = :space AND slot IN :slots AND flags & 1 = 1
ORDER BY slot DESC LIMIT :limit

-- name: changed_passages
SELECT slot, memory, at, flags, length, start, stop, CASE WHEN :vectors THEN vector END
FROM passages WHERE space = :space AND changed > :since

-- name: pending_passages
SELECT space, slot, memory, start, stop FROM passages
WHERE space = :space AND vector IS NULL AND length > 0 ORDER BY slot DESC LIMIT :limit

-- name: count_pending
SELECT count(DISTINCT memory) FROM passages
WHERE space IN :spaces AND vector IS NULL AND length > 0

-- name: pending_by_space
SELECT space, count(*) FROM passages WHERE vector IS NULL AND length > 0 GROUP BY space

-- name: slots_in_all
SELECT coalesce(sum(slots), 0) FROM spaces

-- name: set_vector
UPDATE passages SET vector = :vector, changed = :changed
WHERE space = :space AND slot = :slot AND length > 0

-- name: any_vector
SELECT 1 FROM passages WHERE vector IS NOT NULL LIMIT 1

-- name: vectors_by_span
SELECT memory, start, stop, vector FROM passages WHERE memory IN :seqs AND length > 0

-- name: unmoved_passages
SELECT space, slot, memory, start, stop FROM passages
WHERE space = :space AND length > 0
    AND slot > (SELECT coalesce(max(slot), -1) FROM next_vectors WHERE space = :space)
ORDER BY slot LIMIT :limit

-- name: unmoved_by_space
SELECT space, count(*) FROM passages AS p WHERE length > 0
    AND NOT EXISTS (SELECT 1 FROM next_vectors AS n WHERE n.space = p.space AND n.slot = p.slot)
GROUP BY space

-- name: add_next_vector
INSERT INTO next_vectors (space, slot, vector)
SELECT space, slot, :vector FROM passages WHERE space = :space AND slot = :slot AND length > 0
ON CONFLICT DO NOTHING

-- name: drop_next_vectors
DELETE FROM next_vectors
WHERE space = :space AND slot IN (SELECT slot FROM passages WHERE memory = :memory)

-- name: take_next_vectors
UPDATE passages SET vector = (
    SELECT n.vector FROM next_vectors AS n WHERE n.space = passages.space AND n.slot = passages.slot
) WHERE length > 0

-- name: clear_next_vectors
DELETE FROM next_vectors

-- name: end_move
DELETE FROM meta WHERE key = 'next_model'
