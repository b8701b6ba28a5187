-- Who sees which rows. A transaction says whom it acts for; one that does not, sees nothing.
-- A table that has no policy here gets one from its columns: see postgres/protect.sql.

CREATE FUNCTION acting_org() RETURNS text LANGUAGE sql STABLE
RETURN nullif(current_setting('byheart.org', true), '');

CREATE FUNCTION acting_member() RETURNS text LANGUAGE sql STABLE
RETURN nullif(current_setting('byheart.member', true), '');

CREATE FUNCTION is_server() RETURNS boolean LANGUAGE sql STABLE
RETURN current_setting('byheart.server', true) = 'on';

CREATE POLICY shared ON meta USING (is_server() OR acting_org() IS NOT NULL);

CREATE POLICY servers ON invites USING (is_server());

-- A seat opens a room, so no member can write one.
CREATE POLICY servers ON seats USING (is_server());
CREATE POLICY own ON seats FOR SELECT USING (org = acting_org() AND owner = acting_member());

CREATE FUNCTION seated_spaces() RETURNS SETOF bigint LANGUAGE plpgsql STABLE ROWS 2 AS $$
BEGIN
    RETURN QUERY SELECT space FROM seats WHERE org = acting_org() AND owner = acting_member();
END $$;

-- Being an admin counts for nothing here.
CREATE POLICY visible ON spaces USING (
    is_server()
    OR org = acting_org() AND owner IN (acting_member(), '') AND scope <> 'room'
    OR id IN (SELECT seated_spaces())
);

-- The same spaces as above, found by index.
CREATE FUNCTION visible_spaces() RETURNS SETOF bigint LANGUAGE plpgsql STABLE ROWS 20 AS $$
BEGIN
    RETURN QUERY
    SELECT id FROM spaces
    WHERE org = acting_org() AND owner IN (acting_member(), '') AND scope <> 'room'
    UNION ALL
    SELECT space FROM seats WHERE org = acting_org() AND owner = acting_member();
END $$;

CREATE POLICY visible ON links USING (
    (SELECT is_server())
    OR (SELECT true FROM memories WHERE seq = links.source)
    AND (SELECT true FROM memories WHERE seq = links.target)
);
