-- name: briefing_candidates
SELECT seq, kind, pinned, status, space, author FROM memories
WHERE space IN :spaces AND state = 'active' AND (pinned = 1 OR kind IN :kinds)
    AND (expires_at IS NULL OR expires_at > :now)
ORDER BY at > :horizon, at DESC, seq DESC
