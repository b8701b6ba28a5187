-- Runs after every migration, so that no table is ever left open.
DO $$
DECLARE
    t record;
    col name;
    rule text;
BEGIN
    FOR t IN
        SELECT oid, relname, ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid) AS has
        FROM pg_class AS c WHERE relnamespace = 'byheart'::regnamespace AND relkind = 'r'
    LOOP
        EXECUTE format(
            'ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', t.relname
        );

        -- The planner's statistics quote values, and would outlive an erase.
        FOR col IN
            SELECT attname FROM pg_attribute
            WHERE attrelid = t.oid AND atttypid::regtype::text IN ('text', 'bytea', 'halfvec')
                AND attname NOT IN ('org', 'owner', 'scope', 'state', 'id')
        LOOP
            EXECUTE format('ALTER TABLE %I ALTER %I SET STATISTICS 0', t.relname, col);
        END LOOP;

        CONTINUE WHEN EXISTS (SELECT FROM pg_policy WHERE polrelid = t.oid);
        rule := CASE
            WHEN 'space' = ANY(t.has) THEN 'space IN (SELECT visible_spaces())'
            WHEN 'memory' = ANY(t.has)
                THEN format('(SELECT true FROM memories WHERE seq = %I.memory)', t.relname)
            WHEN t.has @> '{org,owner}' THEN $r$org = acting_org() AND owner IN (acting_member(), '')$r$
            WHEN 'org' = ANY(t.has) THEN 'org = acting_org()'
        END;
        IF rule IS NULL THEN
            RAISE 'The table % needs a policy, or a column that says whose its rows are.', t.relname;
        END IF;
        EXECUTE format(
            'CREATE POLICY visible ON %I USING ((SELECT is_server()) OR %s)', t.relname, rule
        );
    END LOOP;
END $$;
