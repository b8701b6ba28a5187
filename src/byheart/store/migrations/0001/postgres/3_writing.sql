-- A write waits for every organisation whose rows it can reach: its own, and those whose rooms
-- the member is in. Taking the locks in order prevents deadlocks.
CREATE FUNCTION lock_organisations(class int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    key int;
BEGIN
    FOR key IN
        SELECT hashtext(acting_org())
        UNION SELECT hashtext(org) FROM seated_spaces() AS space JOIN spaces ON id = space
        ORDER BY 1
    LOOP
        PERFORM pg_advisory_xact_lock(class, key);
    END LOOP;
END $$;

-- A memory in a room counts against its author's organisation, whoever changes it. This is the
-- one write that a member makes to another organisation, and it shows nothing of that one.
CREATE FUNCTION charge_organisation(payer text, bytes bigint) RETURNS TABLE (used bigint, quota bigint)
LANGUAGE plpgsql AS $$
DECLARE
    was_server boolean := coalesce(is_server(), false);
BEGIN
    PERFORM set_config('byheart.server', 'on', true);
    UPDATE organisations AS o SET used = o.used + bytes WHERE o.org = payer;
    PERFORM set_config('byheart.server', CASE WHEN was_server THEN 'on' ELSE '' END, true);
    RETURN QUERY SELECT o.used, o.quota FROM organisations AS o WHERE o.org = payer;
END $$;
