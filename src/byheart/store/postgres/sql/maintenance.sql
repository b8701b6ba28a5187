-- name: own_tables
SELECT relname, pg_total_relation_size(oid),
    relrowsecurity AND relforcerowsecurity AND EXISTS (SELECT FROM pg_policy WHERE polrelid = t.oid)
FROM pg_class AS t WHERE relnamespace = 'byheart'::regnamespace AND relkind = 'r' ORDER BY relname

-- name: next_transaction
SELECT pg_snapshot_xmax(pg_current_snapshot())::xid::text

-- name: older_snapshots
SELECT count(*) FROM pg_stat_activity
WHERE datname = current_database() AND pid <> pg_backend_pid() AND usesysid IS NOT NULL
    AND greatest(age(backend_xmin), age(backend_xid)) > age(CAST(:transaction AS xid))

-- name: unsafe_settings
SELECT name FROM pg_settings WHERE name IN ('fsync', 'autovacuum') AND setting = 'off' ORDER BY name
