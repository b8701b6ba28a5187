-- name: add_activity
INSERT INTO activity (org, owner, client, day, event, amount)
VALUES (:org, :owner, :client, :day, :event, :amount)
ON CONFLICT (org, owner, client, day, event) DO UPDATE
SET amount = activity.amount + excluded.amount

-- name: activity_totals
SELECT client, event, sum(amount) FROM activity WHERE org = :org AND owner = :owner
GROUP BY client, event ORDER BY client, event

-- name: activity_clients
SELECT DISTINCT client FROM activity WHERE org = :org AND owner = :owner

-- name: add_use
UPDATE memories SET access_count = access_count + :count, accessed_at = :now WHERE seq = :seq
