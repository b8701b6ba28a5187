-- name: briefing_candidates
SELECT seq, kind, pinned, status, space, author, importance, length(text) FROM memories
WHERE space IN :spaces AND state = 'active' AND (pinned = 1 OR kind IN :kinds)
    AND (expires_at IS NULL OR expires_at > :now)
ORDER BY at > :horizon, at DESC, seq DESC

-- name: starting_or_ending_alike
{select_memories} WHERE space IN :spaces AND state = 'active' AND length(text) <= 600
    AND (substr(text, 1, :size) IN :starts OR substr(text, length(text) - :size + 1) IN :ends)
ORDER BY seq DESC LIMIT 1000
