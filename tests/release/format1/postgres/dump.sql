--
-- PostgreSQL database dump
--

\restrict ph0wMjlnx9zLopZ5pt8hLUk0oqXRulS6avVdLlaO8ECJl5j49SkFryvQqbpjUZw

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: byheart; Type: SCHEMA; Schema: -; Owner: keeper
--

CREATE SCHEMA byheart;


ALTER SCHEMA byheart OWNER TO keeper;

--
-- Name: vector; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;


--
-- Name: EXTENSION vector; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION vector IS 'vector data type and ivfflat and hnsw access methods';


--
-- Name: acting_member(); Type: FUNCTION; Schema: byheart; Owner: keeper
--

CREATE FUNCTION byheart.acting_member() RETURNS text
    LANGUAGE sql STABLE
    RETURN NULLIF(current_setting('byheart.member'::text, true), ''::text);


ALTER FUNCTION byheart.acting_member() OWNER TO keeper;

--
-- Name: acting_org(); Type: FUNCTION; Schema: byheart; Owner: keeper
--

CREATE FUNCTION byheart.acting_org() RETURNS text
    LANGUAGE sql STABLE
    RETURN NULLIF(current_setting('byheart.org'::text, true), ''::text);


ALTER FUNCTION byheart.acting_org() OWNER TO keeper;

--
-- Name: charge_organisation(text, bigint); Type: FUNCTION; Schema: byheart; Owner: keeper
--

CREATE FUNCTION byheart.charge_organisation(payer text, bytes bigint) RETURNS TABLE(used bigint, quota bigint)
    LANGUAGE plpgsql
    AS $$
DECLARE
    was_server boolean := coalesce(is_server(), false);
BEGIN
    PERFORM set_config('byheart.server', 'on', true);
    UPDATE organisations AS o SET used = o.used + bytes WHERE o.org = payer;
    PERFORM set_config('byheart.server', CASE WHEN was_server THEN 'on' ELSE '' END, true);
    RETURN QUERY SELECT o.used, o.quota FROM organisations AS o WHERE o.org = payer;
END $$;


ALTER FUNCTION byheart.charge_organisation(payer text, bytes bigint) OWNER TO keeper;

--
-- Name: is_server(); Type: FUNCTION; Schema: byheart; Owner: keeper
--

CREATE FUNCTION byheart.is_server() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (current_setting('byheart.server'::text, true) = 'on'::text);


ALTER FUNCTION byheart.is_server() OWNER TO keeper;

--
-- Name: lock_organisations(integer); Type: FUNCTION; Schema: byheart; Owner: keeper
--

CREATE FUNCTION byheart.lock_organisations(class integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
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


ALTER FUNCTION byheart.lock_organisations(class integer) OWNER TO keeper;

--
-- Name: seated_spaces(); Type: FUNCTION; Schema: byheart; Owner: keeper
--

CREATE FUNCTION byheart.seated_spaces() RETURNS SETOF bigint
    LANGUAGE plpgsql STABLE ROWS 2
    AS $$
BEGIN
    RETURN QUERY SELECT space FROM seats WHERE org = acting_org() AND owner = acting_member();
END $$;


ALTER FUNCTION byheart.seated_spaces() OWNER TO keeper;

--
-- Name: unit_vector(bytea); Type: FUNCTION; Schema: byheart; Owner: keeper
--

CREATE FUNCTION byheart.unit_vector(bytes bytea) RETURNS public.halfvec
    LANGUAGE plpgsql IMMUTABLE STRICT
    SET search_path TO 'byheart', 'public', 'pg_temp'
    AS $$
BEGIN
    IF bytes = '' THEN
        RETURN NULL;
    END IF;
    RETURN l2_normalize(ARRAY(
        SELECT (get_byte(bytes, n) # 128) - 128 FROM generate_series(0, length(bytes) - 1) AS n
    )::vector)::halfvec;
END $$;


ALTER FUNCTION byheart.unit_vector(bytes bytea) OWNER TO keeper;

--
-- Name: visible_spaces(); Type: FUNCTION; Schema: byheart; Owner: keeper
--

CREATE FUNCTION byheart.visible_spaces() RETURNS SETOF bigint
    LANGUAGE plpgsql STABLE ROWS 20
    AS $$
BEGIN
    RETURN QUERY
    SELECT id FROM spaces
    WHERE org = acting_org() AND owner IN (acting_member(), '') AND scope <> 'room'
    UNION ALL
    SELECT space FROM seats WHERE org = acting_org() AND owner = acting_member();
END $$;


ALTER FUNCTION byheart.visible_spaces() OWNER TO keeper;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: activity; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.activity (
    org text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    client text NOT NULL COLLATE pg_catalog."C",
    day bigint NOT NULL,
    event text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL
);
ALTER TABLE ONLY byheart.activity ALTER COLUMN client SET STATISTICS 0;
ALTER TABLE ONLY byheart.activity ALTER COLUMN event SET STATISTICS 0;

ALTER TABLE ONLY byheart.activity FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.activity OWNER TO keeper;

--
-- Name: attachments; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.attachments (
    org text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    room text NOT NULL COLLATE pg_catalog."C",
    project text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.attachments ALTER COLUMN room SET STATISTICS 0;
ALTER TABLE ONLY byheart.attachments ALTER COLUMN project SET STATISTICS 0;

ALTER TABLE ONLY byheart.attachments FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.attachments OWNER TO keeper;

--
-- Name: audit; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.audit (
    seq bigint NOT NULL,
    org text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    actor text COLLATE pg_catalog."C",
    action text NOT NULL COLLATE pg_catalog."C",
    subject text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.audit ALTER COLUMN actor SET STATISTICS 0;
ALTER TABLE ONLY byheart.audit ALTER COLUMN action SET STATISTICS 0;
ALTER TABLE ONLY byheart.audit ALTER COLUMN subject SET STATISTICS 0;

ALTER TABLE ONLY byheart.audit FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.audit OWNER TO keeper;

--
-- Name: audit_seq_seq; Type: SEQUENCE; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.audit ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME byheart.audit_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: changes; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.changes (
    memory bigint NOT NULL,
    version bigint NOT NULL,
    action text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    author text COLLATE pg_catalog."C",
    source text COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    was text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.changes ALTER COLUMN action SET STATISTICS 0;
ALTER TABLE ONLY byheart.changes ALTER COLUMN author SET STATISTICS 0;
ALTER TABLE ONLY byheart.changes ALTER COLUMN source SET STATISTICS 0;
ALTER TABLE ONLY byheart.changes ALTER COLUMN reason SET STATISTICS 0;
ALTER TABLE ONLY byheart.changes ALTER COLUMN was SET STATISTICS 0;

ALTER TABLE ONLY byheart.changes FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.changes OWNER TO keeper;

--
-- Name: checkouts; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.checkouts (
    org text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    marker text NOT NULL COLLATE pg_catalog."C",
    project text NOT NULL COLLATE pg_catalog."C",
    path text NOT NULL COLLATE pg_catalog."C",
    origin text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.checkouts ALTER COLUMN marker SET STATISTICS 0;
ALTER TABLE ONLY byheart.checkouts ALTER COLUMN project SET STATISTICS 0;
ALTER TABLE ONLY byheart.checkouts ALTER COLUMN path SET STATISTICS 0;
ALTER TABLE ONLY byheart.checkouts ALTER COLUMN origin SET STATISTICS 0;

ALTER TABLE ONLY byheart.checkouts FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.checkouts OWNER TO keeper;

--
-- Name: credentials; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.credentials (
    digest text NOT NULL COLLATE pg_catalog."C",
    org text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    read_only bigint NOT NULL,
    details text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    expires_at bigint,
    spent_at bigint
);
ALTER TABLE ONLY byheart.credentials ALTER COLUMN digest SET STATISTICS 0;
ALTER TABLE ONLY byheart.credentials ALTER COLUMN kind SET STATISTICS 0;
ALTER TABLE ONLY byheart.credentials ALTER COLUMN details SET STATISTICS 0;

ALTER TABLE ONLY byheart.credentials FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.credentials OWNER TO keeper;

--
-- Name: entries; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.entries (
    memory bigint NOT NULL,
    space bigint NOT NULL,
    file text NOT NULL COLLATE pg_catalog."C",
    saved_here bigint NOT NULL,
    hidden_by text COLLATE pg_catalog."C",
    hidden_at bigint
);
ALTER TABLE ONLY byheart.entries ALTER COLUMN file SET STATISTICS 0;
ALTER TABLE ONLY byheart.entries ALTER COLUMN hidden_by SET STATISTICS 0;

ALTER TABLE ONLY byheart.entries FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.entries OWNER TO keeper;

--
-- Name: folder_files; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.folder_files (
    space bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    signature text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.folder_files ALTER COLUMN name SET STATISTICS 0;
ALTER TABLE ONLY byheart.folder_files ALTER COLUMN signature SET STATISTICS 0;

ALTER TABLE ONLY byheart.folder_files FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.folder_files OWNER TO keeper;

--
-- Name: folders; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.folders (
    space bigint NOT NULL,
    root text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    signature text NOT NULL COLLATE pg_catalog."C",
    problems text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.folders ALTER COLUMN root SET STATISTICS 0;
ALTER TABLE ONLY byheart.folders ALTER COLUMN name SET STATISTICS 0;
ALTER TABLE ONLY byheart.folders ALTER COLUMN signature SET STATISTICS 0;
ALTER TABLE ONLY byheart.folders ALTER COLUMN problems SET STATISTICS 0;

ALTER TABLE ONLY byheart.folders FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.folders OWNER TO keeper;

--
-- Name: format; Type: VIEW; Schema: byheart; Owner: keeper
--

CREATE VIEW byheart.format AS
 SELECT 1 AS version;


ALTER VIEW byheart.format OWNER TO keeper;

--
-- Name: invites; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.invites (
    digest text NOT NULL COLLATE pg_catalog."C",
    org text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    room text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    uses_left bigint NOT NULL,
    expires_at bigint NOT NULL
);
ALTER TABLE ONLY byheart.invites ALTER COLUMN digest SET STATISTICS 0;
ALTER TABLE ONLY byheart.invites ALTER COLUMN room SET STATISTICS 0;
ALTER TABLE ONLY byheart.invites ALTER COLUMN role SET STATISTICS 0;

ALTER TABLE ONLY byheart.invites FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.invites OWNER TO keeper;

--
-- Name: links; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.links (
    source bigint NOT NULL,
    target bigint NOT NULL,
    type text NOT NULL COLLATE pg_catalog."C",
    weight double precision NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL
);
ALTER TABLE ONLY byheart.links ALTER COLUMN type SET STATISTICS 0;

ALTER TABLE ONLY byheart.links FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.links OWNER TO keeper;

--
-- Name: members; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.members (
    org text NOT NULL COLLATE pg_catalog."C",
    member text NOT NULL COLLATE pg_catalog."C",
    admin bigint NOT NULL,
    read_only bigint NOT NULL,
    added_at bigint NOT NULL,
    removed_at bigint
);
ALTER TABLE ONLY byheart.members ALTER COLUMN member SET STATISTICS 0;

ALTER TABLE ONLY byheart.members FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.members OWNER TO keeper;

--
-- Name: memories; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.memories (
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    space bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    pinned bigint NOT NULL,
    superseded_by text COLLATE pg_catalog."C",
    ended_at bigint,
    expires_at bigint,
    version bigint NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    author text NOT NULL COLLATE pg_catalog."C",
    source text COLLATE pg_catalog."C",
    confidence double precision NOT NULL,
    importance double precision NOT NULL,
    valence double precision NOT NULL,
    helpful bigint NOT NULL,
    unhelpful bigint NOT NULL,
    access_count bigint NOT NULL,
    accessed_at bigint,
    preserved_until bigint,
    partition text NOT NULL COLLATE pg_catalog."C",
    foreign_id text COLLATE pg_catalog."C",
    key text COLLATE pg_catalog."C",
    format text NOT NULL COLLATE pg_catalog."C",
    digest bigint NOT NULL,
    tags text NOT NULL COLLATE pg_catalog."C",
    files text NOT NULL COLLATE pg_catalog."C",
    anchors text NOT NULL COLLATE pg_catalog."C",
    concepts text NOT NULL COLLATE pg_catalog."C",
    metadata text NOT NULL COLLATE pg_catalog."C",
    title text NOT NULL COLLATE pg_catalog."C",
    text text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.memories ALTER COLUMN kind SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN status SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN superseded_by SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN author SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN source SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN partition SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN foreign_id SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN format SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN tags SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN files SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN anchors SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN concepts SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN metadata SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN title SET STATISTICS 0;
ALTER TABLE ONLY byheart.memories ALTER COLUMN text SET STATISTICS 0;

ALTER TABLE ONLY byheart.memories FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.memories OWNER TO keeper;

--
-- Name: memories_seq_seq; Type: SEQUENCE; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.memories ALTER COLUMN seq ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME byheart.memories_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: meta; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.meta (
    key text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.meta ALTER COLUMN key SET STATISTICS 0;
ALTER TABLE ONLY byheart.meta ALTER COLUMN value SET STATISTICS 0;

ALTER TABLE ONLY byheart.meta FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.meta OWNER TO keeper;

--
-- Name: oauth_clients; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.oauth_clients (
    id text NOT NULL COLLATE pg_catalog."C",
    org text NOT NULL COLLATE pg_catalog."C",
    registration text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint
);
ALTER TABLE ONLY byheart.oauth_clients ALTER COLUMN registration SET STATISTICS 0;

ALTER TABLE ONLY byheart.oauth_clients FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.oauth_clients OWNER TO keeper;

--
-- Name: organisations; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.organisations (
    org text NOT NULL COLLATE pg_catalog."C",
    memory_on bigint NOT NULL,
    quota bigint,
    used bigint NOT NULL
);

ALTER TABLE ONLY byheart.organisations FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.organisations OWNER TO keeper;

--
-- Name: passages; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.passages (
    space bigint NOT NULL,
    slot bigint NOT NULL,
    changed bigint NOT NULL,
    memory bigint NOT NULL,
    at bigint NOT NULL,
    flags bigint NOT NULL,
    length bigint NOT NULL,
    start bigint NOT NULL,
    stop bigint NOT NULL,
    vector bytea,
    embedding public.halfvec GENERATED ALWAYS AS (byheart.unit_vector(vector)) STORED
);
ALTER TABLE ONLY byheart.passages ALTER COLUMN vector SET STATISTICS 0;
ALTER TABLE ONLY byheart.passages ALTER COLUMN embedding SET STATISTICS 0;
ALTER TABLE ONLY byheart.passages ALTER COLUMN embedding SET STORAGE MAIN;

ALTER TABLE ONLY byheart.passages FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.passages OWNER TO keeper;

--
-- Name: passwords; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.passwords (
    org text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.passwords ALTER COLUMN hash SET STATISTICS 0;

ALTER TABLE ONLY byheart.passwords FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.passwords OWNER TO keeper;

--
-- Name: postings; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.postings (
    space bigint NOT NULL,
    block bigint NOT NULL,
    term text NOT NULL COLLATE pg_catalog."C",
    entries bytea NOT NULL
);
ALTER TABLE ONLY byheart.postings ALTER COLUMN term SET STATISTICS 0;
ALTER TABLE ONLY byheart.postings ALTER COLUMN entries SET STATISTICS 0;

ALTER TABLE ONLY byheart.postings FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.postings OWNER TO keeper;

--
-- Name: projects; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.projects (
    org text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.projects ALTER COLUMN name SET STATISTICS 0;

ALTER TABLE ONLY byheart.projects FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.projects OWNER TO keeper;

--
-- Name: proposals; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.proposals (
    id text NOT NULL COLLATE pg_catalog."C",
    org text NOT NULL COLLATE pg_catalog."C",
    proposer text NOT NULL COLLATE pg_catalog."C",
    client text COLLATE pg_catalog."C",
    memory bigint NOT NULL,
    version bigint NOT NULL,
    action text NOT NULL COLLATE pg_catalog."C",
    fields text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    decided_by text COLLATE pg_catalog."C",
    replacement text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.proposals ALTER COLUMN proposer SET STATISTICS 0;
ALTER TABLE ONLY byheart.proposals ALTER COLUMN client SET STATISTICS 0;
ALTER TABLE ONLY byheart.proposals ALTER COLUMN action SET STATISTICS 0;
ALTER TABLE ONLY byheart.proposals ALTER COLUMN fields SET STATISTICS 0;
ALTER TABLE ONLY byheart.proposals ALTER COLUMN reason SET STATISTICS 0;
ALTER TABLE ONLY byheart.proposals ALTER COLUMN decided_by SET STATISTICS 0;
ALTER TABLE ONLY byheart.proposals ALTER COLUMN replacement SET STATISTICS 0;

ALTER TABLE ONLY byheart.proposals FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.proposals OWNER TO keeper;

--
-- Name: receipts; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.receipts (
    org text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    request text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    result text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL
);
ALTER TABLE ONLY byheart.receipts ALTER COLUMN digest SET STATISTICS 0;
ALTER TABLE ONLY byheart.receipts ALTER COLUMN request SET STATISTICS 0;
ALTER TABLE ONLY byheart.receipts ALTER COLUMN result SET STATISTICS 0;

ALTER TABLE ONLY byheart.receipts FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.receipts OWNER TO keeper;

--
-- Name: rooms; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.rooms (
    id text NOT NULL COLLATE pg_catalog."C",
    org text NOT NULL COLLATE pg_catalog."C",
    space bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    description text NOT NULL COLLATE pg_catalog."C",
    archived bigint NOT NULL
);
ALTER TABLE ONLY byheart.rooms ALTER COLUMN name SET STATISTICS 0;
ALTER TABLE ONLY byheart.rooms ALTER COLUMN description SET STATISTICS 0;

ALTER TABLE ONLY byheart.rooms FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.rooms OWNER TO keeper;

--
-- Name: seats; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.seats (
    org text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    room text NOT NULL COLLATE pg_catalog."C",
    space bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL COLLATE pg_catalog."C",
    archived bigint NOT NULL
);
ALTER TABLE ONLY byheart.seats ALTER COLUMN room SET STATISTICS 0;
ALTER TABLE ONLY byheart.seats ALTER COLUMN name SET STATISTICS 0;
ALTER TABLE ONLY byheart.seats ALTER COLUMN role SET STATISTICS 0;

ALTER TABLE ONLY byheart.seats FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.seats OWNER TO keeper;

--
-- Name: sign_in_attempts; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.sign_in_attempts (
    name text NOT NULL COLLATE pg_catalog."C",
    org text NOT NULL COLLATE pg_catalog."C",
    attempts bigint NOT NULL,
    expires_at bigint NOT NULL
);
ALTER TABLE ONLY byheart.sign_in_attempts ALTER COLUMN name SET STATISTICS 0;

ALTER TABLE ONLY byheart.sign_in_attempts FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.sign_in_attempts OWNER TO keeper;

--
-- Name: spaces; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.spaces (
    id bigint NOT NULL,
    org text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    scope text NOT NULL COLLATE pg_catalog."C",
    project text NOT NULL COLLATE pg_catalog."C",
    place text NOT NULL COLLATE pg_catalog."C",
    slots bigint DEFAULT 0 NOT NULL,
    changes bigint DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY byheart.spaces ALTER COLUMN project SET STATISTICS 0;
ALTER TABLE ONLY byheart.spaces ALTER COLUMN place SET STATISTICS 0;

ALTER TABLE ONLY byheart.spaces FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.spaces OWNER TO keeper;

--
-- Name: spaces_id_seq; Type: SEQUENCE; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.spaces ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME byheart.spaces_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: tags; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.tags (
    memory bigint NOT NULL,
    tag text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.tags ALTER COLUMN tag SET STATISTICS 0;

ALTER TABLE ONLY byheart.tags FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.tags OWNER TO keeper;

--
-- Name: vault; Type: TABLE; Schema: byheart; Owner: keeper
--

CREATE TABLE byheart.vault (
    org text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    alias text NOT NULL COLLATE pg_catalog."C",
    location text NOT NULL COLLATE pg_catalog."C",
    context text NOT NULL COLLATE pg_catalog."C",
    concepts text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY byheart.vault ALTER COLUMN alias SET STATISTICS 0;
ALTER TABLE ONLY byheart.vault ALTER COLUMN location SET STATISTICS 0;
ALTER TABLE ONLY byheart.vault ALTER COLUMN context SET STATISTICS 0;
ALTER TABLE ONLY byheart.vault ALTER COLUMN concepts SET STATISTICS 0;

ALTER TABLE ONLY byheart.vault FORCE ROW LEVEL SECURITY;


ALTER TABLE byheart.vault OWNER TO keeper;

--
-- Data for Name: activity; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.activity (org, owner, client, day, event, amount) FROM stdin;
local	me	cli	20809	remember	1
local	me	cli	20812	remember	1
local	me	test	20812	revise	3
local	me	test	20812	forget	3
local	me	test	20812	preserve	2
local	me	test	20812	alias	1
local	me	test	20812	record_outcome	3
local	me	test	20812	link	3
local	me	test	20812	rate	4
local	me	test	20812	prefer	3
local	me	test	20812	show	1
local	me	test	20812	connect	6
local	me	test	20812	remember	26
acme	ana	http	20812	create_room	2
acme	ana	http	20812	invite_to_room	2
acme	ana	http	20812	attach_room	1
acme	ana	http	20812	archive_room	1
acme	ben	http	20812	rate	1
acme	ben	http	20812	link	1
acme	left	http	20812	remember	1
other	eve	http	20812	remember	2
other	eve	http	20812	join_room	1
acme	ana	http	20812	remember	9
acme	ana	http	20812	revise	1
acme	ben	http	20812	revise	5
acme	ben	http	20812	remember	3
other	eve	http	20812	forget	1
\.


--
-- Data for Name: attachments; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.attachments (org, owner, room, project) FROM stdin;
acme	ana	room_fvtqwcr8er	example.com/acme/shop
\.


--
-- Data for Name: audit; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.audit (seq, org, at, actor, action, subject) FROM stdin;
1	acme	1798213395414000	\N	admin.added	ana
2	acme	1798213396833000	\N	member.added	ben
3	acme	1798213399067000	\N	member.added	ci
4	acme	1798213400545000	\N	member.added	left
5	other	1798213402243000	\N	member.added	eve
6	acme	1798213406529000	\N	quota.set	500000000
7	acme	1798213416677000	ana	memory.saved	r763zz2mn0
8	acme	1798213416701000	ana	memory.saved	kqrhvmvr28
9	acme	1798213416830000	left	memory.saved	mfmqbtvcv2
10	other	1798213416875000	eve	memory.saved	s4csgqncmv
11	acme	1798213417016000	ben	memory.shared	h1w22e0fwe
12	acme	1798213418067000	\N	member.removed	left
13	acme	1798213418351000	ana	room.created	room_fvtqwcr8er
14	acme	1798213418370000	ana	room.invited	room_fvtqwcr8er
15	other	1798213418390000	eve	room.joined	room_fvtqwcr8er
16	acme	1798213418411000	ana	room.invited	room_fvtqwcr8er
17	acme	1798213418459000	ana	memory.saved	cd79x87mvf
18	other	1798213418501000	eve	memory.saved	mzf9frzn3g
19	acme	1798213418534000	ana	room.created	room_b517y6fw74
20	acme	1798213418577000	ana	memory.saved	nfpvga8p1s
21	acme	1798213418595000	ana	room.archived	room_b517y6fw74
22	acme	1798213421036000	ana	memory.saved	pbxtrtf2fb
23	acme	1798213421059000	ben	proposal.made	mzcgk03wqr pbxtrtf2fb
24	acme	1798213421313000	ana	proposal.merged	mzcgk03wqr pbxtrtf2fb
25	acme	1798213421322000	ana	memory.revised	pbxtrtf2fb
26	acme	1798213421402000	ana	memory.saved	w15tr0460t
27	acme	1798213421447000	ben	proposal.made	hnb99q8zaj w15tr0460t
28	acme	1798213421550000	ana	proposal.rejected	hnb99q8zaj w15tr0460t
29	acme	1798213421629000	ana	memory.saved	s9ampw0tq7
30	acme	1798213421686000	ben	proposal.made	x116zxw0yd s9ampw0tq7
31	acme	1798213421753000	ana	memory.revised	s9ampw0tq7
32	acme	1798213421833000	ana	memory.saved	xsrx2nyp9t
33	acme	1798213421883000	ben	proposal.made	r43cmt1r6m xsrx2nyp9t
34	acme	1798213421955000	ben	proposal.made	qz1gbtq1s3 mfmqbtvcv2
35	other	1798213421973000	eve	proposal.made	z8derygdwd cd79x87mvf
\.


--
-- Data for Name: changes; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.changes (memory, version, action, at, author, source, reason, was) FROM stdin;
2	1	saved	1797954145000000	me	cli	\N	{}
3	1	saved	1798213348996000	me	cli	\N	{}
4	1	saved	1798213354555000	me	test	\N	{}
5	1	saved	1798213354920000	me	test	\N	{}
4	2	superseded	1798213355041000	me	test	\N	{"state":"active","superseded_by":null}
6	1	saved	1798213355166000	me	test	\N	{}
7	1	saved	1798213355416000	me	test	\N	{}
8	1	saved	1798213355517000	me	test	\N	{}
9	1	saved	1798213355611000	me	test	\N	{}
10	1	saved	1798213355706000	me	test	\N	{}
11	1	saved	1798213356129000	me	test	\N	{}
12	1	saved	1798213356228000	me	test	\N	{}
13	1	saved	1798213356327000	me	test	\N	{}
13	2	revised	1798213356474000	me	test	Clearer	{"text":"Move the invoices"}
13	3	revised	1798213356548000	me	test	\N	{"tags":[],"status":""}
14	1	saved	1798213356592000	me	test	\N	{}
14	2	archived	1798213356701000	me	test	It is gone	{"state":"active"}
8	2	preserved	1798213357542000	me	test	\N	{}
6	2	preserved	1798213357577000	me	test	\N	{}
16	1	saved	1798213357624000	me	test	\N	{}
17	1	saved	1798213357737000	me	test	\N	{}
16	2	superseded	1798213357768000	me	test	\N	{"state":"active","superseded_by":null}
18	1	saved	1798213357843000	me	test	\N	{}
19	1	saved	1798213357943000	me	test	\N	{}
20	1	saved	1798213358047000	me	test	\N	{}
21	1	saved	1798213358099000	me	test	\N	{}
22	1	saved	1798213358135000	me	test	\N	{}
23	1	saved	1798213358176000	me	test	\N	{}
24	1	saved	1798213358333000	me	test	\N	{}
23	2	superseded	1798213358398000	me	test	\N	{"state":"active","superseded_by":null}
25	1	saved	1798213358486000	me	test	\N	{}
25	2	revised	1798213358805000	me	test	\N	{"files":[],"metadata":{}}
26	1	saved	1798213358989000	me	test	\N	{}
26	2	archived	1798213359257000	me	test	\N	{"state":"active"}
27	1	saved	1798213366315000	me	chat	\N	{}
2	2	expired	1798213367202000	me	\N	\N	{"state":"active"}
28	1	saved	1798213367289000	me	chat	\N	{}
29	1	saved	1798213367441000	me	chat	\N	{}
30	1	saved	1798213372034000	me	test	\N	{}
31	1	saved	1798213373459000	me	test	\N	{}
32	1	saved	1798213373577000	me	test	\N	{}
33	1	saved	1798213380610000	me	test	\N	{}
34	1	saved	1798213381673000	me	test	\N	{}
35	1	saved	1798213387124000	me	test	\N	{}
36	1	saved	1798213415748000	ana	http	\N	{}
37	1	saved	1798213416687000	ana	http	\N	{}
38	1	saved	1798213416708000	ana	http	\N	{}
39	1	saved	1798213416752000	ben	http	\N	{}
40	1	saved	1798213416796000	left	http	\N	{}
41	1	saved	1798213416847000	eve	http	\N	{}
42	1	saved	1798213416886000	ben	http	\N	{}
42	2	shared	1798213416969000	ben	http	\N	{"state":"active","superseded_by":null}
43	1	saved	1798213416969000	ben	http	\N	{}
44	1	saved	1798213418419000	acme/ana	http	\N	{}
45	1	saved	1798213418470000	other/eve	http	\N	{}
46	1	saved	1798213418546000	acme/ana	http	\N	{}
47	1	saved	1798213421002000	ana	http	\N	{}
47	2	revised	1798213421317000	ana	dashboard	proposed by ben: Changed	{"text":"The rota for merge is weekly"}
48	1	saved	1798213421349000	ana	http	\N	{}
49	1	saved	1798213421570000	ana	http	\N	{}
49	2	revised	1798213421722000	ana	http	\N	{"tags":[]}
50	1	saved	1798213421778000	ana	http	\N	{}
\.


--
-- Data for Name: checkouts; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.checkouts (org, owner, marker, project, path, origin) FROM stdin;
local	me	z1d2t7jkdy	a6pwfp96pv	/tmp/byheart-fixture/shop	example.com/acme/shop
local	me	sxbk8tsdz7	vp3m3eqf3x	/tmp/byheart-fixture/blog	
\.


--
-- Data for Name: credentials; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.credentials (digest, org, owner, kind, id, read_only, details, created_at, expires_at, spent_at) FROM stdin;
b9c29bdc0a3b40f5f16d625a5a714a43d6238dec4b43a8ca9232a0cde873605f	acme	ana	key	edjx9dpv44	0	{}	1798213395440000	\N	\N
3f2a06e68b1c8c639ce072ab4edea3632654b8eff060767df923943894a75805	acme	ben	key	zmpaxck4x7	0	{}	1798213396878000	\N	\N
f096b2a80c612fd35d1e85b0fddea319d6084e0f78e713636af5a74777a3a653	acme	ci	key	eypxaqbbb0	1	{}	1798213399084000	\N	\N
ca4168c7073c01b8ba06047b3ad18b035db90a3b8619bfc49d4117229d9c4edc	other	eve	key	qn9cc0hzyv	0	{}	1798213402270000	\N	\N
f38c774f9cb5b1b0a2097da2daadcd760fd68e24894269d68f9c96cf1821c98d	acme	ana	link	nd293yy8n2	0	{}	1798213419777000	1798472619777000	1798213420982000
0dc1209efb8032465b54468260c1d0b1ed0287cc5d1869000d7528e95ba21000	acme	ana	session	v8sqaxchhy	0	{}	1798213420982000	1798256620982000	\N
2e3d8b0f5eef604819c1b2a790b91523124567aeaf02e3426f6bfdb23f2add6d	acme	ana	code	j5x4qdznyg	1	{"client_id":"a0921b31-52e1-4655-b9d7-cdd740327d06","client":"Connector","audience":"http://127.0.0.1:8765","request":{"code_challenge":"CrlVwe1WSHWuTQYh3iczmx3aS-faRx6C92k9_hNxl4A","redirect_uri":"http://127.0.0.1:4000/back","redirect_uri_provided_explicitly":false}}	1798213422244000	1798213722244000	1798213422313000
7848e61cfda70982ad38ade3fdb5e86fc77b2e3eda1e76dbe1367023b30b9077	acme	ana	access	j5x4qdznyg	1	{"client_id":"a0921b31-52e1-4655-b9d7-cdd740327d06","client":"Connector","audience":"http://127.0.0.1:8765"}	1798213422313000	1798217022313000	\N
c14d5e44a264beb1ceebd4a7532a76061a43861ca7555711221e047bb710d9ba	acme	ana	refresh	j5x4qdznyg	1	{"client_id":"a0921b31-52e1-4655-b9d7-cdd740327d06","client":"Connector","audience":"http://127.0.0.1:8765"}	1798213422313000	1800805422313000	\N
\.


--
-- Data for Name: entries; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.entries (memory, space, file, saved_here, hidden_by, hidden_at) FROM stdin;
1	1	DECISIONS.md	0	\N	\N
23	1	decision/mysql-tvm16jsrwj.md	1	\N	\N
24	1	decision/postgresql-q7ey8nnsvr.md	1	\N	\N
25	1	contract/a-total-is-never-negative-d8mmwgrmqb.md	1	\N	\N
26	1	fact/builds-run-on-jenkins-h3s1h3m9sj.md	1	\N	\N
51	1	DECISIONS.md	0	\N	\N
\.


--
-- Data for Name: folder_files; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.folder_files (space, name, signature) FROM stdin;
1	decision/mysql-tvm16jsrwj.md	(1798213358447463702, 1798213358443191907, 166, 2156733)
1	decision/postgresql-q7ey8nnsvr.md	(1798213358415463702, 1798213358405961607, 142, 2156732)
1	contract/a-total-is-never-negative-d8mmwgrmqb.md	(1798213358911463705, 1798213358901831863, 221, 2154511)
1	fact/builds-run-on-jenkins-h3s1h3m9sj.md	(1798213359267463707, 1798213359260930091, 118, 2156768)
1	CONTRACTS.md	(1798213394151463914, 1798213394151463914, 0, 2146339)
1	DECISIONS.md	(1798213394141517637, 1798213394141517637, 189, 2146305)
1	EVALUATION.md	(1798213394151463914, 1798213394151463914, 0, 2146385)
1	SESSION_LOG.md	(1798213394151463914, 1798213394151463914, 0, 2146369)
1	TASKS.md	(1798213394151463914, 1798213394151463914, 0, 2146353)
\.


--
-- Data for Name: folders; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.folders (space, root, name, signature, problems) FROM stdin;
1	/tmp/byheart-fixture/shop	docs/memory	2449b0c1d1950d79c25278088c387de6	[]
\.


--
-- Data for Name: invites; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.invites (digest, org, owner, room, role, uses_left, expires_at) FROM stdin;
25548679f72bb8480885ede432ade6112c1c99f0e3c4c6da4fbc87104c912e0e	acme	ana	room_fvtqwcr8er	write	0	1798818218368000
84bcebaef12f47b272f2db19c3ee7b979bb49ba9e0373f8ede2cff856de4d9db	acme	ana	room_fvtqwcr8er	read	1	1798818218410000
\.


--
-- Data for Name: links; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.links (source, target, type, weight, created_at, updated_at) FROM stdin;
6	13	causes	0.5	1798213357473000	1798213357473000
5	24	supports	1	1798213359393000	1798213359393000
28	27	part_of	1	1798213367400000	1798213367400000
43	36	relates_to	1	1798213417056000	1798213417056000
\.


--
-- Data for Name: members; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.members (org, member, admin, read_only, added_at, removed_at) FROM stdin;
acme	ana	1	0	1798213395406000	\N
acme	ben	0	0	1798213396808000	\N
acme	ci	0	1	1798213399057000	\N
other	eve	0	0	1798213402240000	\N
acme	left	0	0	1798213400545000	1798213418031000
\.


--
-- Data for Name: memories; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.memories (seq, id, space, kind, state, status, at, pinned, superseded_by, ended_at, expires_at, version, created_at, updated_at, author, source, confidence, importance, valence, helpful, unhelpful, access_count, accessed_at, preserved_until, partition, foreign_id, key, format, digest, tags, files, anchors, concepts, metadata, title, text) FROM stdin;
1	decisions-ac2fa0db	1	decision	active		1741046400000000	0	\N	\N	\N	1	1750000000000000	1750000000000000		\N	1	0.5	0	0	0	0	\N	\N		\N	\N	text	35593392377709937	["money"]	[]	{}	["Decisions"]	{}	Prices are whole cents	Floats lost a cent on large orders.
3	adnt33xgg5	3	fact	active		1798213348996000	0	\N	\N	\N	1	1798213348996000	1798213348996000	me	cli	1	0.5	0	0	0	0	\N	\N		\N	\N	text	9716292772592744	[]	[]	{}	[]	{}		Posts are written in Hugo
4	gmq1qht08c	4	fact	superseded		1736467200000000	0	m32x8a51h7	1748736000000000	\N	2	1798213354555000	1798213355041000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	66395006953916369	[]	[]	{}	[]	{}		The shop installs packages with npm
7	vctfqrvbme	5	preference	active		1798213355416000	1	\N	\N	\N	1	1798213355416000	1798213355416000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	58299132530505031	[]	[]	{}	[]	{}		Answer in British English
9	grsr1cnwd2	2	fact	active		1798213355611000	0	\N	\N	1798299755682000	1	1798213355611000	1798213355611000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	38594500743975839	[]	[]	{}	[]	{}		The failing test is test_checkout
10	ybj1qe5vmn	4	log	active		1798213355706000	0	\N	\N	\N	1	1798213355706000	1798213355706000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	48646302263516023	[]	[]	{}	[]	{}		Step 0 of the runbook restarts worker 0 and waits. Step 1 of the runbook restarts worker 1 and waits. Step 2 of the runbook restarts worker 2 and waits. Step 3 of the runbook restarts worker 3 and waits. Step 4 of the runbook restarts worker 4 and waits. Step 5 of the runbook restarts worker 5 and waits. Step 6 of the runbook restarts worker 6 and waits. Step 7 of the runbook restarts worker 7 and waits. Step 8 of the runbook restarts worker 8 and waits. Step 9 of the runbook restarts worker 9 and waits. Step 10 of the runbook restarts worker 10 and waits. Step 11 of the runbook restarts worker 11 and waits. Step 12 of the runbook restarts worker 12 and waits. Step 13 of the runbook restarts worker 13 and waits. Step 14 of the runbook restarts worker 14 and waits. Step 15 of the runbook restarts worker 15 and waits. Step 16 of the runbook restarts worker 16 and waits. Step 17 of the runbook restarts worker 17 and waits. Step 18 of the runbook restarts worker 18 and waits. Step 19 of the runbook restarts worker 19 and waits. Step 20 of the runbook restarts worker 20 and waits. Step 21 of the runbook restarts worker 21 and waits. Step 22 of the runbook restarts worker 22 and waits. Step 23 of the runbook restarts worker 23 and waits. Step 24 of the runbook restarts worker 24 and waits. Step 25 of the runbook restarts worker 25 and waits. Step 26 of the runbook restarts worker 26 and waits. Step 27 of the runbook restarts worker 27 and waits. Step 28 of the runbook restarts worker 28 and waits. Step 29 of the runbook restarts worker 29 and waits.
11	r9hmxcc2vr	4	fact	active		1798213356129000	0	\N	\N	\N	1	1798213356129000	1798213356129000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	68593142007134370	[]	["cart.py#total"]	{"cart.py#total":"8dd4794fc90d"}	[]	{}		The total adds no shipping
12	fwxgx16eay	4	fact	active		1798213356228000	0	\N	\N	\N	1	1798213356228000	1798213356228000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	35369330003962310	[]	["cart.py#tax"]	{"cart.py#tax":"634629af190f"}	[]	{}		Tax is a fifth of the amount
14	k2byxvk3vy	4	fact	archived		1798213356592000	0	\N	\N	\N	2	1798213356592000	1798213356701000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	46692043274376293	[]	[]	{}	[]	{}		Staging is on the old host
5	m32x8a51h7	4	fact	active		1748736000000000	0	\N	\N	\N	1	1798213354920000	1798213354920000	me	test	1	0.5	0.2	1	0	0	1798213357403000	\N		\N	\N	text	6022231403311584	[]	[]	{}	[]	{}		The shop installs packages with pnpm
16	qykztd9pgf	5	preference	superseded		1798213357624000	0	hfjvhhjepr	1798213357737000	\N	2	1798213357624000	1798213357768000	me	test	1	0.5	0	0	0	0	\N	\N		\N	style/indent	text	26491088764445772	[]	[]	{}	[]	{}	style/indent	tabs
13	m9zkm1cbxy	4	task	active	done	1798213356327000	0	\N	\N	\N	3	1798213356327000	1798213356548000	me	test	1	0.5	-0.2	0	1	0	\N	\N		\N	\N	text	10892898384968554	["billing"]	[]	{}	[]	{}		Move the invoices to the new bucket
8	jh6ph8ss4m	5	fact	active		1798213355517000	0	\N	\N	\N	2	1798213355517000	1798213357542000	me	test	1	0.5	0	0	0	0	\N	253402300799999999		\N	\N	text	7144993422917678	[]	[]	{}	[]	{}		My car is a blue estate
6	kzdkgfae2t	4	decision	active		1798213355166000	0	\N	\N	\N	2	1798213355166000	1798213357577000	me	test	0.75	0.9	0.2	1	0	0	1798213357417000	3786998399999999		\N	\N	text	16465526639977185	["Money","support"]	[]	{}	[]	{"ticket":41,"seen":[true,null,{"by":"support"}]}	Refunds	Refunds need a second approval above 500 €.\nĐơn hàng, 注文 and 🧾 count too.
17	hfjvhhjepr	5	preference	active		1798213357737000	0	\N	\N	\N	1	1798213357737000	1798213357737000	me	test	0.8	0.5	0	0	0	0	\N	\N		\N	style/indent	text	69021485938781883	[]	[]	{}	[]	{}	style/indent	spaces
18	xhg7yk0qpr	4	alias	active		1798213357843000	0	\N	\N	\N	1	1798213357843000	1798213357843000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	59430473937983853	[]	[]	{}	[]	{}		"k8s" is an alias of "kubernetes".
19	eqf830gznh	4	fact	active		1798213357943000	0	\N	\N	\N	1	1798213357943000	1798213357943000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	58495436952124545	[]	[]	{}	[]	{}		Kubernetes runs the nightly jobs
20	ahfhg3zgcf	6	outcome	active		1798213358047000	0	\N	\N	\N	1	1798213358047000	1798213358047000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	66345909363083842	[]	[]	{}	[]	{"tool":"grep","success":true,"duration_ms":20}		Find a symbol
21	ystbptrc3g	6	outcome	active		1798213358099000	0	\N	\N	\N	1	1798213358099000	1798213358099000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	66345909363083842	[]	[]	{}	[]	{"tool":"grep","success":true,"duration_ms":20}		Find a symbol
22	m8xgztxbh0	6	outcome	active		1798213358135000	0	\N	\N	\N	1	1798213358135000	1798213358135000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	66345909363083842	[]	[]	{}	[]	{"tool":"grep","success":false,"duration_ms":20}		Find a symbol
23	tvm16jsrwj	1	decision	superseded		1798213358176000	0	q7ey8nnsvr	1798213358333000	\N	2	1798213358176000	1798213358398000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	66267737984386648	[]	[]	{}	[]	{}	MySQL	Orders are kept in MySQL
2	ax79htwrsk	2	fact	archived		1797954145000000	0	\N	\N	\N	2	1797954145000000	1798213367202000	me	cli	1	0.5	0	0	0	0	\N	\N		\N	\N	text	11417063918575502	[]	[]	{}	[]	{}		The port was busy
25	d8mmwgrmqb	1	contract	active		1798213358486000	1	\N	\N	\N	2	1798213358486000	1798213358805000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	54563394037969119	[]	["cart.py#total"]	{"cart.py#total":"8dd4794fc90d"}	[]	{"owner":"billing"}		A total is never negative
26	h3s1h3m9sj	1	fact	archived		1798213358989000	0	\N	\N	\N	2	1798213358989000	1798213359257000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	58486283284002162	[]	[]	{}	[]	{}		Builds run on Jenkins
24	q7ey8nnsvr	1	decision	active		1798213358333000	0	\N	\N	\N	1	1798213358333000	1798213358333000	me	test	1	0.5	0.2	1	0	0	1798213359364000	\N		\N	\N	text	42550508100579859	["storage"]	[]	{}	[]	{}	PostgreSQL	Orders are kept in PostgreSQL
27	jtybtgsspm	5	fact	active		1798213366315000	0	\N	\N	\N	1	1798213366315000	1798213366315000	me	chat	0.9	0.5	0	0	0	0	\N	\N	travel	\N	\N	json	38781497836399383	[]	[]	{}	[]	{}		{"city":"Lisbon"}
28	kbg8bdgqpf	5	context	active		1798213367289000	0	\N	\N	\N	1	1798213367289000	1798213367289000	me	chat	0.9	0.5	0	0	0	0	\N	\N	travel	\N	\N	json	16624387754060749	["stay"]	[]	{}	[]	{"parent_id":"e083e3ff-8d52-4a0d-8c72-51f7e2497116","relation_type":"part_of"}		{"hotel":"By the river"}
29	p9k35cqhh9	5	preference	active		1798213367441000	0	\N	\N	\N	1	1798213367441000	1798213367441000	me	chat	0.9	0.5	0	0	0	0	\N	\N	default	\N	\N	json	9971384591299585	[]	[]	{}	[]	{}		{"editor":"vim"}
30	h71t3kk412	5	fact	active		1798213372034000	0	\N	\N	\N	1	1798213372034000	1798213372034000	me	test	1	0.5	0	0	0	0	\N	\N	Garden	\N	\N	text	41340979238087994	[]	[]	{}	["plants","summer"]	{}		Tomatoes want sun
31	ng87yt5mhs	5	fact	active		1798213373459000	0	\N	\N	\N	1	1798213373459000	1798213373459000	me	test	1	0.5	0	0	0	0	\N	\N	Garden	\N	\N	text	33384409602422300	[]	[]	{}	["plants","summer"]	{}		Basil wants water
32	akp6na054x	5	fact	active		1798213373577000	0	\N	\N	\N	1	1798213373577000	1798213373577000	me	test	1	0.5	0.1	1	0	0	1798213373714000	\N	Garden	\N	\N	text	33451848914375897	[]	[]	{}	["plants","summer"]	{}		Mint spreads
33	e0yy9hvp4x	5	workflow	active		1798213380610000	0	\N	\N	\N	1	1798213380610000	1798213380610000	me	test	0.8	0.5	0	0	0	0	\N	\N		\N	\N	text	2553551998287283	[]	[]	{}	[]	{"scope":"user"}		Releases are tagged from main
34	v68x58bbqf	5	preference	active		1798213381673000	0	\N	\N	\N	1	1798213381673000	1798213381673000	me	test	0.9	0.5	0	0	0	0	\N	\N		\N	style/verbosity	text	10870886120141648	[]	[]	{}	[]	{}	style/verbosity	concise
35	x4psgckr0m	5	fact	active		1798213387124000	0	\N	\N	\N	1	1798213387124000	1798213387124000	me	test	1	0.5	0	0	0	0	\N	\N		\N	\N	text	55189677441351473	[]	[]	{}	[]	{}		Standups are at ten
37	kqrhvmvr28	8	fact	active		1798213416687000	0	\N	\N	\N	1	1798213416687000	1798213416687000	ana	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	15593927615707666	[]	[]	{}	[]	{}		Write dates as ISO 8601
38	dvzgsy3bpb	9	fact	active		1798213416708000	0	\N	\N	\N	1	1798213416708000	1798213416708000	ana	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	65882601704573448	[]	[]	{}	[]	{}		My review is in March
39	b36jkr3vch	10	fact	active		1798213416752000	0	\N	\N	\N	1	1798213416752000	1798213416752000	ben	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	11329273879127299	[]	[]	{}	[]	{}		My branch is called wip
40	mfmqbtvcv2	7	fact	active		1798213416796000	0	\N	\N	\N	1	1798213416796000	1798213416796000	left	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	9759830107893681	[]	[]	{}	[]	{}		The cron box is under the stairs
41	s4csgqncmv	11	fact	active		1798213416847000	0	\N	\N	\N	1	1798213416847000	1798213416847000	eve	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	22302393241150040	[]	[]	{}	[]	{}		Our launch is in May
42	q1artqcvjx	10	fact	superseded		1798213416886000	0	h1w22e0fwe	1798213416886000	\N	2	1798213416886000	1798213416969000	ben	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	15258430636806245	[]	[]	{}	[]	{}		Logs are kept a month
43	h1w22e0fwe	7	fact	active		1798213416886000	0	\N	\N	\N	1	1798213416969000	1798213416969000	ben	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	15258430636806245	[]	[]	{}	[]	{}		Logs are kept a month
36	r763zz2mn0	7	fact	active		1798213415748000	1	\N	\N	\N	1	1798213415748000	1798213415748000	ana	http	1	0.5	0.2	1	0	0	1798213417035000	\N		\N	\N	text	9321721364964428	[]	[]	{}	[]	{}		Deploys freeze on Fridays
44	cd79x87mvf	12	fact	active		1798213418419000	0	\N	\N	\N	1	1798213418419000	1798213418419000	acme/ana	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	4597177755996631	[]	[]	{}	[]	{}		The banner is green
45	mzf9frzn3g	12	fact	active		1798213418470000	0	\N	\N	\N	1	1798213418470000	1798213418470000	other/eve	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	24358560060423519	[]	[]	{}	[]	{}		The slogan has four words
46	nfpvga8p1s	13	fact	active		1798213418546000	0	\N	\N	\N	1	1798213418546000	1798213418546000	acme/ana	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	17270452942295012	[]	[]	{}	[]	{}		The pilot is over
47	pbxtrtf2fb	7	fact	active		1798213421002000	0	\N	\N	\N	2	1798213421002000	1798213421317000	ana	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	32297872665535891	[]	[]	{}	[]	{}		The rota for merge is daily
48	w15tr0460t	7	fact	active		1798213421349000	0	\N	\N	\N	1	1798213421349000	1798213421349000	ana	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	45338257280766610	[]	[]	{}	[]	{}		The rota for reject is weekly
49	s9ampw0tq7	7	fact	active		1798213421570000	0	\N	\N	\N	2	1798213421570000	1798213421722000	ana	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	49591265662882886	["rota"]	[]	{}	[]	{}		The rota for outdated is weekly
50	xsrx2nyp9t	7	fact	active		1798213421778000	0	\N	\N	\N	1	1798213421778000	1798213421778000	ana	http	1	0.5	0	0	0	0	\N	\N		\N	\N	text	40573332012346703	[]	[]	{}	[]	{}		The rota for waiting is weekly
51	dec-001	1	decision	active	active	1798213394141000	0	\N	\N	\N	1	1798213394141000	1798213394141000		\N	1	0.5	0	0	0	0	\N	\N		\N	\N	text	61943288267369806	[]	[]	{}	[]	{}	Queues	Jobs go through Redis.
\.


--
-- Data for Name: meta; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.meta (key, value) FROM stdin;
\.


--
-- Data for Name: oauth_clients; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.oauth_clients (id, org, registration, expires_at) FROM stdin;
a0921b31-52e1-4655-b9d7-cdd740327d06		{"response_types":["code"],"scope":"memory:read memory:write","client_name":"Connector","client_uri":null,"logo_uri":null,"contacts":null,"tos_uri":null,"policy_uri":null,"jwks_uri":null,"software_id":null,"software_version":null,"redirect_uris":["http://127.0.0.1:4000/back"],"token_endpoint_auth_method":"none","grant_types":["authorization_code","refresh_token"],"application_type":"native","client_id":"a0921b31-52e1-4655-b9d7-cdd740327d06","client_secret":null,"client_id_issued_at":1798213422,"client_secret_expires_at":null,"issuer":null}	\N
\.


--
-- Data for Name: organisations; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.organisations (org, memory_on, quota, used) FROM stdin;
other	1	2000000000	101
acme	1	500000000	821
\.


--
-- Data for Name: passages; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.passages (space, slot, changed, memory, at, flags, length, start, stop, vector) FROM stdin;
3	0	1	3	1798213348996000	1	3	0	25	\\xc905f1023019e51b2613024a31bcf6fee8f046e33e27090f152e0efdefe5ecf831e413ef51a10bbfa7c0dceee4d6e5eccf24f6dcc6e1eef1b90337002e34ad4436d10534d4331f036335fa173cd8e7b5ef08e61b1e201d021526ffe70e3181f21765e8621e43462d2de3042b01f9f9e8dffe04b03abcd9152d06aeb7ffd02000343a2b06e005a425f912e7e4fa5f11d53dfe2af31a320af01b362acda234df031e041e104fd50bff05f39924e45706c14de0ebdd10e0440ac8082ad3423625104cfbddfe43d0bd13fafedb1ff2071938e2abb7d83f0c200abdf9f52129bdc00092e5c01eac36d83f09fcbdd10fd51cc8f0dea518c129291b0e1a3504a71a38191101d3f2cf072e3721e52ef8fad8c2c03d2a0dd4d2be00c1c3cdf313f562e3ff71a2f8d40fed5608f2ee12e23314dde7da0e0e4eb4edc2c7190e27f5120bbb00e6ecf6413d54e1a506231b20d8b907a41b0ac6f8fb2814dd314dd8c31f1dec1ef2062ae6342f05e924d7171bcb1a2621ebc7d9ef04fbee0d3c23e7b541f41400
1	0	2	1	1741046400000000	1	10	0	35	\\x2421190727c3d61b402b270ffcfc02bbe003bd09c8edf73d2afef7ff19cf9b4feff53c0737ef11e005ed090f0bf5f3244d390c1cc000de1a2cf3302ec0f2f4fb40b4ebcaa8f731f1302bfde76df2e642a4da0eeb16a85bd927c9031afa133032dc2317125f1005cafac2021e17eee5dbd1fdd21ddeabedd1f83d0e21b6253b0098042984f3fdd91c1e2e0a2ceb0cfba03a3117d9bf140f05f82903182b1c24e630d3f0303ff8f1eec617d5efb91921f913e4da16ca2ee7c402d0e5c316550e128a342325be18010942fc19e207e23bf6120d5adaf9cbec1b07fcda2037f1f0008158a9620fe5d7f63cefb516be0afd152b0015e1d6482672da453b0bfaf8d8cdfc2ad6ece60fce08e1dd1fe5f59f44085130e61c381d8c4ded5ad6e0f20a1e060a51eced0cf90b0f31cbb426e4052cf14a1305eddde6e3f2d333d9f31705de0010d73b7930fd303b0666cb1bc9d7c9f2fbdaeb0ade331edaf951206c240dffe9e80d27e4dd1d1fc294fbfaf6fdf18f270ce5120ed03640d2dbfbae2ae29cf510
4	1	2	5	1748736000000000	1	4	0	36	\\xf8ddded53700fe05b2274e36cf183f42f70b76e3a8dc181cb5361a3907d2e61f60031031eec7c8b72502db09400ee3faefe6e2f4fad9020d241be6e803ddb712f6230ff9fcc7d3ca14d9cd1d0501d5ee0f16cc07120c0803fe0125ecbc1bd2e929180505edeff1ead001dd03272ccee2fdccf2fdf114172cde3b2fe7f40306001a1fbc16450a49fedbdaf6d4c729e9d8ea133cf7da0302303d32304543fb001ed2f0f0f981d2f3f2f0e81cf6dcdbe91f4ffef007eb33ffd2ece926d5382d04f630ecf8fb353020e32a2afdfec856041fd20a1c1b13ee3305f4ee07f21e10f8001aeffa39bc11c3ee1d3c162542f0082f28fd0fde271208f4e8e152efd0f6ef26980ae605e249fffb100eaf00ddce2aeb16ecda5aefccef11f61217fc0cdf12c1f02c14fe2bf6ff225121d403fa5020d12ec6325ce1b91fcc01ed1e431f141f0013d2d5fa57d60d45fc0f1df09a460126e757d0dfee181b20180b16e80af2ebe8fcfa4bec040500d6ceb2ff01d2dfaddfcdf7263cf9fc0e0e14b60bddf0e530dd
4	0	3	4	1736467200000000	0	4	0	35	\\xe4ebfcf14afdeee4bf381223e90d54420c165ecab6f021f2b9f70d1f17d5e61f64f8fe4a07d1bcc63725c0c31bf0dcfbf4f7eed0d0e0ff213103fcf01ccbd5191629ff14e2cce8c207e5d2f311ee0718de16ff2ae53129fa04f6f0c3bc20e9db1e3d0e02fdde22c7e82ee3062728c10d18cae107ecf6103e1936350c0a1121000c1fe30556033e11c0e1fee2d23313d7f6032ee9cbffef4a362c463042f2282ce522f5168dedebf3083b0e16dbd7fbf07516c924f6252ad80add11d82c0f0d09290ee5ea3c27020f1f27e2fdf42306e4e8f118f7ffde1510f1da3106d201cc00fa02e156de0099db2c31f518591a133029e502da1e27f5cfdeef1adfcd09fc1c8118dbe8e34f0ee41306b5f5dada160c1bdeae4007bfd708063219eb17f917a5da25d50e14f3fd3e28e3bff6072bdfc410064e46e6fd0fcd0e070e38f709fb0014dec8f94a0018480054200faa2cf515dc5acacff72e313e140410e61300de07fed251d8e83114e9e0cd1010ddeeccc0f8eb0804d41b1513e2b71fd0d8dd32c5
4	2	4	6	1798213355166000	1	17	0	73	\\xc6123300221703e22c1352b0e9dcb707cc02d4ff070909050adbce2618db3228b5d9270f04aed707f40fe6d82e2f0417e5291a07dc270014111efcdd0ad9c2fc0c24b1ddfc0725dc1d1d04fcee1cf4e4ceecf5d10e11fd051b0539064d2ab1010d29dd272f25e2def4e43d27f6e2ddf102f5f837ebe233ef2842e0b904f00e00f958dad41ae1000ccfe9dd08ef0ad5e826351f093fc724f82627f3dc29150a163bc79b372cf2e5fa2532b421f0f415d237ededfbfa3025c4eb1be4f62109f434c7fbf717fac2cbf76814e8ceead62118e1b2d21628222cf70feafbff48ebfc00fbfedbfe070fe158ff03d3d92142f8d445ff2aeb161d204ebe4818e308f40fb6ae3331b6e306cd1e4f06f81b08ea00a8fdbe22d7f639ef211ed30dd6df17ca2b3ffd36fd49dcfb06fd070153f8fd321cf3e740f718c7d5e80219e3d4312f2500f7d83511fefde736dad104f6e00acdd6f24ff9eec93122b5cb1d077fcbb6dbec000b02d3010a040713bf150520dee4ba31bcface26fdff1cc219dcff4addf024
5	0	1	7	1798213355416000	1	3	0	25	\\x2f280a16f3ed6018280c21ebfceaf10024c4baeffbfc011b0326e61d0cf30f062810ce0f0eebe8cff1a30be92716030804fceff3ccfc1abff52d1300dc17d82d31b0fafbd01805e7280cdbc424e615f607fffd0a23d5ec13ebf4f00c0930ebe60025d244022eee1fd5dee5f82dc5dffe000303ecdef3f1f20742f3ebcbee2400e5d2241cfeece4ff20fd1db602e9282cf22cc4eee7201cfff2d10ce20a13522403f5eeeffcb204f2dee80af73b05f5f1c82915f2e9da2a2d2603f7fa1e120c07eeef1d0801d3e30bf718f7080cfb0eedf0190d16110d0ae708f6acd5f9edf400e2e0d12514fb07ff3916d9db441314ed16f2ee22cfcd0cf5eb0b0402c9e50e05c00ae1321fdddf37d5120e7f05ffcf0c05f10a1cece701f9e6c5d3fb12fef0fad92aef4a0cf421f809e3f4fff3d5f3f8c5f9ef27d0bf220b26d622fb0ef60c00ebf71bee27f42d102400fa06e0de384204f3eb2a1c131a0fe00f27fd04f72815eb07f1ff21110ff110fb011f092ed41aefd1f40a2d3d1412fde1e02525f52fd3
4	3	5	10	1798213355706000	1	126	0	934	\\xddeef2f50200b90305f5f311e5bd0200f0f0eef222c704e900ed1c05f3040beaf70111040b22f60d05e0f604050afdef0ce7d9deed1c1efc21fb220835f0d1092705f9c60409f10911ecd1ff0cf0ffc7d7e31cfff0f2150e28fb241cfdfcfa0a121d12f4fe014f00effa1924ece81cff240fff19f4fdf22f341a14c7cfeb040016e910023208ef061139e8def70fedd32ee8e1103bbee4111f1e24f5da1406fcb500e5fb170618b8cdf508ff09d3e2022520071329ee0b240a0efb4a1915f920033ee9dc030dfc0135f90123eaddb6e3f7e1e1e30619e2fd0d140601242cfb0013f10a102c0a1202f5f5d9f7e00b0aff120e1106f112ea020e20120afe0f23e4fc23ffeaf00922fc7fe315fd0600f8f2c5d916daec17090210e1f5eafedc532afee8f0fe01ebdefcde03ff00fdcfe2f7e5e3f201f002251818f001210319fa00f5ec19f92bee1218f8023113161613fff2eeebcffaf0151f0d001b0d0efae02d01fce3140200230805e4e400f2cba90be0ffba071820fe02eafc02251ee0eae3
4	4	5	10	1798213355706000	1	84	934	1569	\\xe5f6edf9010bb6fb06f8fe1cf6b4fbf4ebe0f0eb15d9fbe701e904fdf30f22f4060414eefe2a0e030cc2ee140309f2f411f5cdc0eb0c320e2c02380a43f2b60c39faf7b902fefa101de9bc060fe70abbcdd1290aebe52b0a49f32613f912e5000f370afafb13680ae5fd2328e3eb330229140729e20fed31412106b0b0f517000ed910164403e2041635e9d5f614f7d72bedd62441bbc8fb20062fe9f1240104b906d4f8130912a7cf0c00f311cff503243ef1202dee0e2d0b19f3552e120f1e0947eadb0524e7fc38e6e311f2e19ec902dadfcd1a22c90d0f2506e71f36f50012f603124af92314e303ddeccc150bf11a04ff00e011f90c1b3a0601f11619db032df5edf0002cf27fdb221007fbf2dab9be0ecfec12fcfa11e5f1ec0dd24f2400d9f00f13f9e116b607f80303cdd2e6dcecec03f8fb1c100307f513f525ff00f3f2050437e21719e80c2e0a213012f9dbf3d6c011041836090d242602ffe11ffefeeb1bf6ec25f810d7e20dffb99c26d4f89ffa22221001e8f0fc312ed3e9de
4	7	9	13	0	0	0	0	0	\N
4	11	16	15	0	0	0	0	0	\N
5	1	2	8	1798213355517000	17	3	0	23	\\x0f212fe4f2061105fbdc12f612f3e764eff7bb0de528e628d1110361ffe5f0dd11f339b0bb13f6e408fff9e7171c0f2a6ede0830cf14af3910250ddf2216fefcef29e9249fe34cb9242c2a112ef1e9b8bbabd90806301de4e83905df09e7e21548bb2d3304f8e8ded61d0d3820cd0fd9fe36d238d415fdca3bc9eaefffe50c00ef11fd5ff2080545c8e634e9bb8efc1bdad9e3e8c41c040324ea06071e154b5a0901f119b6f6d50dfae6d70d03073ee80734eecaf304f51e1929f0e61e2513431112e91309b7fbee2214f8d70ee5d8e1db0c13344903e9f123e9f80cbed7cb00dab1324f22d4fd020d59f342311a1cf044d5d508ab4b511ee81a98442cf0f613dbe603d94191b129b5bc260dcdac23f75940430b1f3d13077022fb294b32ee27e2a518dfe5cf08f8cef5e5f054f10ad72004160ef1d7e7cc11c8e633130b8100100c450207b21609cddaf4e40ff2cc93e1edd90ec9e7fdfd01d039fc660c063d7003bb03e770e70237fec61cedf3f5ec27c6fabde726f6e2133a1b070c06e506
4	5	6	11	1798213356129000	1	8	0	26	\\x05ea041410fef5092e4b47a6ffe8d3fbfad1c7e0f302fb0a190fb1d801ffd55ade0b2cbf070d0af4fa11e64610f10af4471c33ffb0190408f506f8f609f8f00b45cbbd0cd31a222d342712ef32f32436efbeee05f703131fe3e909ecd910cdf60120da2e1df711f2dee8fa06deee07f00516c721300e24921fe638019fed1300f1d2f7bc28de0a12140cb609212cead42b241e23f7d8ec2a0428ecebfb19dd16201718fc04cf01e9ccf6d0e4cf0814cd221ac212e224c0f302e3e600ffe601f829e60a0608ebfe23451a41ed1efede06090413f74144fa430be909ecf2df0f00b445d6eb0f2d2e075517eb0df7341ae8f80e230d2f25fdf8e21c0226d70e7ffac312cff9365d3207f1f730200eca1ed12801f41d0017df05060c11e2f50ee1d30f251df80704e6ffd8eaf736fc1a28effcde10e10faf1206f43de11b03ece90023e2f70a21263724ccebeedfc305c013090fd5c3ed2e0decf7242c0721e22b13f9f4e1ede912d6f8d0dc270b2dfe93bff0e033fc101f120c170d345ee3a003f5
2	1	2	9	1798213355611000	1	5	0	33	\\x0706e910e5b40600cef82dcd0300f0e002dd1803df29ee36eae5cb21f9f42c1ecd1f62191bcf14ff00e41618f712fe1b0ff906ff1419f2fbfffaf8161d1af613e8ffd7c5030df0ddd23c2524199f25f7cfb1d4f625165b080ae21d1dca0615f41ad60f251afd2fececfc2bf423dedff739ed0e14da1feb133217e9eae8e1350006e819172b13f12ced23d79be8e5e632f117264e15ab09d6cd18e8362105e9f8ef12efd2fb0ec3ddc504f82028efdc005405b802f91ef0d10f090dec0dfdb40018f7f8ce3831f50a1b1c1ec61d341ef91bb4ece6ae4112ddcde9e112f5df3600d707103a18d3340109330cdd3019f7d5eba80625f46bf911cb20e9eceffd4632c77f2decfffcea204034000b080129040300c3f4f51d3141fcfdceffbd03141e01ddda3c692412241fd7111eb00ef010ecda082a0b01161ae8fc0806ec080e00e5d3f9e917ea27c0da06ba0bca25d5b5d833f0d4daeb0eddc8260642e9d046feddca004d1f1a0c14d80afb0aecebda2403c9f401d8f3fdbff416dde9260849f6
4	6	7	12	1798213356228000	1	7	0	28	\\x160927dcfbfe2403043e3bf0b7fece21de11c60f50deec117febebfa01e2e82dbeeceaf3121a162120fedbf2eb0af51d35390a2dd30f0790fc11eae0dee6fb070a03c4b7acf0efc93cf6e3c718210ff5e02afcdefae220081a2b2dfd09dce4120bf0061417eadae1efe81738edd0d7eff50109300dea28c80614f40dbdd31500f50621f70ae63320f501e8de18cf0f10d632171406fb170de433e1f20d0bfd3d56bf102f51480e100eca2b13c3132d2cf6f6f6ec23fc09ec1c06fb1018fbf71dd80b2305410bed2f2f241d0b26e91d4ed0d1dad61938421515ef09bf2be51200de170b24f1112be6cb4eea2f0438f105fcd414d5142f1844f93bbdd301f61beef0ccfccef1f0f012ede6120bf4c00b0c20031fe5d835ce3f0f14f411f90deefa20ed1bfa27d0d8e016cb032d50134111ddbaf800c0bc2aee2537d61c22fcdf0003050b22edf6050bfb033302d9fbd9e2e60f02fceeeed80a09e4274efad40023c91add26df09fe22f19aec04d2f3a4a7f1ac1f14f502f4f202f0acdb0bee3204
4	8	11	13	0	0	0	0	0	\N
4	10	14	14	1798213356592000	0	3	0	26	\\x1bfb00e83bd5bda6ed47e6210b0019b9fcd71d1197ccf0e204d3d73fedd2e445b21e66410efcb5204ae6e2f2e01ad603262f08ab12270e3320091802181abc0fdbc910153fc2d61806d04118fff62cc723b8daf2a5e9ffde13e7fdec0223ca06fd5f7a53f700280cbfe73568f7f9cc0336ed3144ca1abbc743ef271cc82d100023ecd70a6b17fa0be3e832d3e0adf1e50c5ef60cc61beb0e30580b482df4d4ddf81b07251fafe22efcfbdff5e30b1bed45f31bd60110fe1919d133fa3b16ba5322e40fcf1f04ded4db38f9d8fd211e40291a910fdcd117e7071fe1010f27ec00dbf0ca22eef21a05eacb06f429e9e9ec34caf1481b3adb06da0c4450a2d524dbce02f34c280fbbd61af3e34df035f1f84beaedbe0e81f2068e1a010d74fdd806022c080ce04b08158f150be4f0202023d6ecd3f032371439e914f2c4ddf9cf00211e20c804d022e35930bb03431027d1d6fdb2edba2e31df27f32f27f001e518e0013fffe25e02e0ed2afa10da02e6f603a12ff9e9fb111a193f2e2611faf8f9
5	3	4	17	1798213357737000	1	4	0	6	\\xe11f18fee916fee1271b06231cd51715e936f618101524ff07431f3e04d508dd2df70dddfb1c0ae2c0d01a1b0efec2ee08f0f1f6e70f09f6081d04cf4916dd6df316d76cc8f3f813ce1bfd061636ee15f320193dfa0914e1c4da28fdea04f41d00e3ea43f7ed05edf30400020aff1fed8806fac810f27fed1305bbf3e4fe040005ced4353bface1cec0727d312e43518ee38dfd3cd25250d26f7fdd8a0f80efc18def566e915190cde0d1dfef8142bf90d33071a2dfdf1010c09e5d7162745ceeed8101432efb4ecda1edcc9fecde6e00803e808efe1311c28f512fa3cf5e3001c12f80d10170f0e1941171918d607fe14f3fbdf0bdbe3cbf022f81abe0720e4d9fcf9d2ed3e101bf2fcf344e6e706ebeeeef8fce0f6e31bd010ed0bee070ae91ce6e0eac7da09eaa5fbdc0b73df0408f003e3fbc532100fd9c2e92b1e21b70005c12142bc1015ea06f80b46ecfed902ba0cc312f80904f70f3721152a22242940dd08d811fb11ffe3c80b08f1d1563fd7d4eaccede7eb06fc1408f3e42ee2ef
5	2	5	16	1798213357624000	0	4	0	4	\\xf21cf4f2e30c16fbf1340338fd0c0b0ee8230b18011f33fc08490cf8f3dae208dc08edb6de0d0effabc7e7dde2d6dde004f1ed11d4edeceebfd1f8e9f814fa65d65e0869eddc1defe52618bf244ca7c5dc2238490a1b2b0c02081a030419f10e1eecf04713142b4dfa190b0307fc39ce99ccf3c701fb7ffe23f0c807d723d5001aefe31a5912ecf5e4f6f0e9d7d82d05c93700e6d3233b0940fff501ba0836dd30bcc03fbe1f3312f3070707ed052843182f29034e16f1fdef0be60dfc0511d0c5e5f42e2fa2c5fdfffdffac05d8fff61525ce05ec165afc4422021838d2f90007dbdc16f72f1f2d2b212839ffcdff03ea090ad605ecf8db15faf721e3df36f4e7ee1fe7c90cd8fdbf250524d50c2b05c4eff8b500e8e601d63bb8f5de0333fb28e3dde7e5eb08c7aad403fd3ae7c3cd0703eac0c92d3027dafc110b214cb900e3defe59d7032a00f8ca2e301dedf831d217d001042638380641e80c092509f92ac42dc21cd8f8ef0faff60ee2e1185fe2d2ef14e5e5dd01162c1ffef546fd0b
4	12	17	18	1798213357843000	1	3	0	34	\\xe72324fae40616fd3b140cf6f702d7fb13e5e3e102110114fb2bf20bfce8cf21170520361016e73bf9d6feffed10f7dd1bf81a9a07283203c20a310f1afb1f5107f80a17efea4207e232f106082620dd180cf9ffd4ded2ce1be8cfd637b3e7eeee14f509030ef21409d9d20c0cf9d30eedfd1ed8e7ee3c3706d9de0ce52ada00151022d21f81d7d8c70cb71e11d14520f02221eb080a16ea24dd20e50ff602f6e4edaf0001dbd3fa14f2dd153f09e0d13d1bfbf229001f1d5d00d504f61607e109f50d1df1d9e5f2173a13d9b60fcd4cecede228f3ef14f2fa00d203ef23ab00f30ae81f23180f2beaf30405210907f3e51f02eaf7f5f2160ae7ff3ac01b18c1d94706ebefd7f5c40dff053dcb1d1d10f8bc051eba0ae726d93e0b0042b72022f202e52fdef724e5f12414d1031317f4e9fbfc1f2c153414180f1aeee843cd0046fd010700d306fcdce6030af50929d7fd460a04fb1518e71030f4fd34f3fb30be191d20b324ff14cedef00ef0341718edcc0fe20610f8bf0ec4fe0513fd23fe
4	13	18	19	1798213357943000	1	4	0	32	\\xff18241902d3bcac340eb424c800fbde1de424bdbffa20f8fa02ecdf06eccf150a26486600eebe765fb4c7fad4e1f2ad2b241c9f142e2b30f8077325310407fff4ebf4181dbf13ffbae2da160ae621c0eddb1f03c0fbf5d45be91fcd0ba70ddae41817f922ef2e2924f4c7f9e1eae2433b163200f016ef7f25d8eee1fa60320044ea19c731a1f2f9fffcac3bfcfd2a04f9203c0732dcd60524aa5ceb0e270ff916318e30c810d6caed09faac16ef0cdd423815020ff82d3665bdee0eeae5cce701eb1b1fdf220afb18f125e40913904855faf5f244240b100654e1d2f93aa50022f4ba360814e125cbfef2d6d81bcdc50cf7ed12eaf8e9f60e16ff3795fbe5abf22315f4e739250556ce01f59ffad6d2f9b4e31bd249d9110618c33538c754fc21e81b3008fb0909013bbdd504f8f811c1e5c21e12183827384605ecdb5b17001cf7013819b82e15e82a1d2ff0063efd1100fca3fe0a1102f5542a302f43d604acf5ddf3b6eb0b23ea08b6e40140e428ebf701cd0f530de6349f1713e4cfe90a
1	2	4	24	1798213358333000	1	9	0	29	\\xe1170616c51ae7994f22157feab7ddf91ce9e5e9df05ef2b17d1d9250ac3c5eb0e46cf011cad08e23118ff0be1ece9f90b0fc800eb38fe4232d9f926e60ee119c4f91f0115fb38ecc32cbe3402b9cef1bfe3e413feb527dbfa10f11b22dffefd381cf6eb132f1326e9d6d2e2e917ff111a09e03bec21ffb10b0d000be6054200f9b537f60503f61ce61efd060beee4fd24341e02fc0ee7270913d3fae90efc1004170d33f9011adc1f04d1fff408e2270c210cfe102aebc41adc07f81ef9022d2cf5c7f013fa120b050b15e7c10912f512e90434ce1f172d1d03e7054f132d00e912ec030d05faf0f315f916100345f92bf6abf6fa22293a33ef0414b0f11cf8f207e5d4d1080331e60f1b0711fa20ebe524dd33dbe31120ec3801ca0d4919f2ef11270531caf8073630e9f5e406defa0b021a3ecbc2f5eefc3410f1d0e8fa00f4ea03361acc2a1e0afdf4f4fbe7c6da1989ddd0aefd2c0cff0406f1415823fc0cf0fff628071bbcd0f3f219f9eae1e8fd07adeafa1524dffa03f9d003e30b10
1	1	5	23	1798213358176000	0	6	0	24	\\xf4081019ce0ff8c05030376e43d4c20afec3dd02cc1cf91d42f1e024f6b1b5ebf914f0e318bc1ff7e8e1340df92be00a2019ad00da5a0a4e36e5b03edf2ff83fcdcfe70811f113e1d84de1130bd3b507a8def1e625d242cee60ef6f40af101d64435fdef2ad9ca300ed4f1f61610cd1226e1cd48e534e1b8ff340707d0383400dca8fdf60b03e1ffe6f60cf0ff1fba0a3a261afd0500ee4a271de623e40b10d8c6cfed44f1eb30e40c0acf071f15da4603d6f3d614160fd11accece4f9f8063a31e4dde00ff611012d0102f5c2d713de2900e223ec2d1001402ef3f22f0ef600e22fe5ef10efed13e10afa1deafc290422d4d00be7211e2812f6f21ac5d604d4cfddfccfc401f32bf52b07ffeedcf8eace14d7100bcd1622fc5b2af50e6620e1de34ff3619e7edfd383a0ff1e918f2e908181b13d2c20102ff2232f5d3dedf000bf438202ec52a3d151d101404caf0f82581f8e5da142e161f130b18145917112ee50611dceb1bbee70c101303dffddd0bf499f32d1418f81cfa11defaf504f6
1	3	7	25	0	0	0	0	0	\N
1	5	10	26	1798213358989000	0	3	0	21	\\xee07fdf903c5aeb10bf1d8e8edf2ff0229062af0bfde0d293002203dd5e3ffe626f9324d120015f602f455fdd539b5b4f1e7e3d0fbae1d32094d0ee80e0aeb24c825fbdf01ea101134981a550fff01c6cac9c409cd365324212c1e01bd0c0910ef1614e2f2f87ffe18facf2313d8ffb9280010120ce9cd455eccfbecd627020064c7f61c5aca12f0cbf3e601c55c12d912fda80c279894353dbf1f49b806e620e5020b0ad62fef1c2407fee11acfd8c15bdc41cc1c102c05fae501c2d053ba20e5f00f091c4545ed21e01bf6ee4418423e18c7ce2707d70e040503b6dce8cb00e4080f12e3fae4e720eccafffaf6d5c72af03df805f9020646c1cb14bef53609af14f8f8d1440ac20bb6122409fd57b6b629db492a10e003e745e15333e3270bb2fff053f31ac9fce106c99fbe21e45f2020ab2af1dd221f03f5171bf80cd3003d36f4fb4000320e0ff4fb18ec47eecb0fecf4f801eef62ae9fb39c2e13efd30b61cf3de5b1e3701f01720e8e50dc9cbc7ea1823cd1c290e47142ae5ebbf6822
1	4	11	25	1798213358486000	1	7	0	25	\\x1a280204d4fb1812591245c83825aef01cdde6eddbcbf0ee3ff9c1e926f4a12c0f0209d3df20062dee07f1fbef09d0e3222d2834d3250516ed1cbe0d0af7d9d85519b717cb6219e23e09f03d03141619e4c6ece612e616fef31ed70f0fed1105bf1fdd39f3eefbcefbd3130f1804f0fc4512da083452f7bd1f18fe16f20a32001cc546f2def7e02b111716170d1b49160edd040019d4f4db0cfdfce5c2ffc20f11f529f6f11b03e9b310dc81e70b3efbd424fcf0e32dc8e5e34eebfcfaeef0cfd142e11717e50310441b11db3606260dedee21c0303a1e05f70c0bf0fc07f000bd34c9040f26150836223e2ee8250af8e7df16eed738f815f43dfb30cdee482ad4fed5bd2f0ff30f0ff42934f5d716ce24ded6e3ef3ee60e13000efbd6ffedd0d7280d121bdc3067c6c6c63a16fd0bdbbff5def4ecd0ec35e230e31307ef20000d12ec2802013f06f9363c05b1c9cd28faf5e4fc15f2de0fef18422201ea231ffc01f2f617200dd7c5e3f226e4f5cfcbdace5207132b11f90ff6f02009b1f9d9
4	9	19	13	1798213356327000	1	5	0	35	\\xe1371ab7d4d7d10d3130f1fddce5dddff7efc7f1f508b1e75739c10506c919e9f2d64e6a1e2943c053f0dd9601000f1a6a19b4c8f636ca3347f9e5e2d725381402f20a02ac111124c9033abf300beb071cf7f0e0cde8e7e411dad5d96ff5260cee057630121cdbdd0c06f80af7fa19e128dfb215c20edeac301afa00e3130300b6b53cf35331305d1ad200fbc3d994f5e22909edaee2f11a0c2e28e707092911ed0fd628d0151d0816f4eb1d9b2b52c9311906f9e315e7cf1ee4f4b0fa3b164307dbf7562d13e10b041509f1ebf418b11d18102e1c23081d04f3d9fac5004000270fed3705155500f42eb6f1d6f412fcf1def3efedf72447cdfa11f828f6c1e6df03fffaf80a052619d81be218f31bddf427d41ffc20004f27fcfdbeea155f0af21113c72206d7d931a941e309b82cdaf0f90b1717f509ec0832ba5c2bd7f400ff1c134536bece7feffd11eb1527bf0213bbf5c1be161a01f8cc0c1f1fe0af2be9070aa8c028f6e11321c9e80316db39d816fef71e2b2fef08d22a4f0800fcd7
6	2	4	22	1798213358135000	1	2	0	13	\\x0c32081fcb1035ea38de47d40f1f1415cf1ffae002f4ce24121e31df39dcfbe00314fb39fd1b3dfad6c8271cee22064425d21dd3a1f053f409df07dff81f29dc05f913dcfc20f1e5e0e60a0f2fd244ffb7f3025e3134d11c1fee05ff0ff0142b2cf0d77ffa2e21f5f23009d31c00ead2000cfb04e2cff0f8fec0c920ca27be00e5431ff5c6feeaf4f524e805fc0f07c42fdabbb3dce4b1350b041ebc370519fdf0fc17cafb141afb16d3e20b39fe42cf17f1fc26ed0007ee0341edec07103f3eba05afcc1426f20d56facfc4c7ede5f9ecfffafe67f819a9f8cb9eec02f9e500de0f0bc7f7bf1ac4012619fdfdd3294004231015e1d6eb00e7453ce0fdf1c90442ead2eb28d2cd0a1e10466a0ff2f50e2a161ec0fed5eb4eeb28e838f3c80b18f8dcea18ee092b5eaf07e4f2e319fc25f919e3f2fed3de49e3dcd3320edf2e00cadf33914f35f6a1eef5101ab2fb1af10401db1c30291b07c806f3f3f006fa1a35a8ff21021be14a48e7f1f8e81d2edeccde0d0dd616bfea012fd9f7382bfb03
6	1	4	21	1798213358099000	1	2	0	13	\\x0c32081fcb1035ea38de47d40f1f1415cf1ffae002f4ce24121e31df39dcfbe00314fb39fd1b3dfad6c8271cee22064425d21dd3a1f053f409df07dff81f29dc05f913dcfc20f1e5e0e60a0f2fd244ffb7f3025e3134d11c1fee05ff0ff0142b2cf0d77ffa2e21f5f23009d31c00ead2000cfb04e2cff0f8fec0c920ca27be00e5431ff5c6feeaf4f524e805fc0f07c42fdabbb3dce4b1350b041ebc370519fdf0fc17cafb141afb16d3e20b39fe42cf17f1fc26ed0007ee0341edec07103f3eba05afcc1426f20d56facfc4c7ede5f9ecfffafe67f819a9f8cb9eec02f9e500de0f0bc7f7bf1ac4012619fdfdd3294004231015e1d6eb00e7453ce0fdf1c90442ead2eb28d2cd0a1e10466a0ff2f50e2a161ec0fed5eb4eeb28e838f3c80b18f8dcea18ee092b5eaf07e4f2e319fc25f919e3f2fed3de49e3dcd3320edf2e00cadf33914f35f6a1eef5101ab2fb1af10401db1c30291b07c806f3f3f006fa1a35a8ff21021be14a48e7f1f8e81d2edeccde0d0dd616bfea012fd9f7382bfb03
6	0	4	20	1798213358047000	1	2	0	13	\\x0c32081fcb1035ea38de47d40f1f1415cf1ffae002f4ce24121e31df39dcfbe00314fb39fd1b3dfad6c8271cee22064425d21dd3a1f053f409df07dff81f29dc05f913dcfc20f1e5e0e60a0f2fd244ffb7f3025e3134d11c1fee05ff0ff0142b2cf0d77ffa2e21f5f23009d31c00ead2000cfb04e2cff0f8fec0c920ca27be00e5431ff5c6feeaf4f524e805fc0f07c42fdabbb3dce4b1350b041ebc370519fdf0fc17cafb141afb16d3e20b39fe42cf17f1fc26ed0007ee0341edec07103f3eba05afcc1426f20d56facfc4c7ede5f9ecfffafe67f819a9f8cb9eec02f9e500de0f0bc7f7bf1ac4012619fdfdd3294004231015e1d6eb00e7453ce0fdf1c90442ead2eb28d2cd0a1e10466a0ff2f50e2a161ec0fed5eb4eeb28e838f3c80b18f8dcea18ee092b5eaf07e4f2e319fc25f919e3f2fed3de49e3dcd3320edf2e00cadf33914f35f6a1eef5101ab2fb1af10401db1c30291b07c806f3f3f006fa1a35a8ff21021be14a48e7f1f8e81d2edeccde0d0dd616bfea012fd9f7382bfb03
5	4	6	27	1798213366315000	1	2	0	17	\\x2e470109e2fde4f0f3e52f99a80df7260319272b11d2e419012a2a13dd0406e3142202df09eb2f2d1de4cc0109031c0e120f03e6d7e8f21b0035090f35fdd9231be20039defe35df49f22015f5f2330c0dfac6f2200e17d9001cef09fcecfa0afa2ae221e138320adcf3fed5ea0df1e5ded7ea0fe9cb0f2b0ad1d309e6e11a0012f5e521f9d8d405d9ee03cefc0b0f333c0bd7e50302d6d2020ae9c415000f401f1f06292002e70ae9e8ec3a26e8fed246befed0b53e3a06c0211904ec29223632fcf32f4fe5f410511ab710f010e211bec1ce2647592ccf011ab60bdab5d5003dabe3fad313ea07de08d6ab25e2182704e7fc15f2e0cb12f7c7f3d9e5fee303e238f2500ee41940eaf0d6200708e7f60fca54e781f3022c0bdbf6f7eff3e7f410f1dc2618eb25f2fa2ae0d1364a3b18f9fbf606320efbfbee0e0d1cf1ecd000001af82322fb020dc916050ec2fc0ccf06650b05eb1fd7d41c01def3e9f420240e0221061df6c7cf31eac2041d064e0013e0e9191f230ee114f606013027f0f3
2	0	3	2	1797954145000000	0	2	0	17	\\x1c2ae3f722c41bedc90e3233df2016db1b81e918cd34e3b8e9363a0034dcad34dbfff22444fff30b1dcf1e4de9e8fcdf40ddd5f6fff30bc726f21bfa070f00fb12e30fc929130f02e0dc14e900c81100d5a0b13ff821e10a0bece40f0220e8e70336d04c226eb3ffd204f20af6fcee1ae627e744e8ede5291423f41ecdf76b0004f9e542290ded1e1505d503c8d406e230ffccec1eafe7d91627de047029020f0a3821dc0fe8ec08bffad6fbf0f5baf1131ff4feeb24d91d0e3ff54c164d083e0d1b0811f408d90d340ae429db12f109fe0dfd17130befb5d130a9502d94dc00df18dfc804da110ef923da07520f0c05393e025210d75af6bc45f2a7b1fa43fe1738ea41104a01d22412e652ca17d5ccf6200e182614ea2ff30d2201240badb23a080cdd1df91c26b945ff308bfaf22fecffaccc09014fbc01a90811fe1cea00300e23fc02e0031dfe2bcafde3234607d8c0c8e43dfce118c7f1ee1afbd210cadb0eb115ecd828efe809d8383c1ce301d2efe8de261e3706e9e9d215f45ec236
5	5	7	28	1798213367289000	1	3	0	24	\\x1659e913e20e2ed627ce06f3f8151316d1224f010e2bf9fd171609210011043ad7c84540f4e42a0f16270bf404f6f001042ce9e8defedffc05e9fc141cdde013fe0ed454e5d6231004c9fdc9f4010804f79828dff8220abfd1fce1e8e2e11b0dd5eeff164f22261524f93b2d1da9d32e1ffde1f5fee2373b23e5dd0cd3f32e002101ddfc5ee5d40dda05edb6faf6e7ea16ed1cc9f70e09d6edcc040a111505dc1c00ff23f522cf00d205e031ec2414181218cde8ae58e6da1014fcd5ff28130a49fa26ff35dabf010527db08f20d0c12e40e237f00142dc5fafae93000b4120044ca16ed04f628111a08ade8f1fb26f123ef2624c5041403f0101adfd5ec0605fa1fea2b2afcf33630fde0002cefef0bee0f0bdea9f60fe31ce30f1ff00ff6e70cfde40b0beac405da1df7ea0f2315ce100bd61521e12dc2dedb19f1b6fed600c520deda0ad42601041807f4f8f6c405e0f2fc0d2df104e5160bdffa4fc31438f5091e051201e403020bd20a1af44c2406f2dce93f22faf30fd6e9e2241b09d5
5	6	8	29	1798213367441000	1	2	0	16	\\x100bdb25dd07d327381a0df3eefc350919070f1af33334010909e72c16fcdc0c0233fd48e6eeedd9f01af0df06e703d90112d6c2c114e03df3c509fef42af91ee4174172d5e81ab6ee06dae2fa0a3bec3dcbf24621522bb91e2deada34dfe90018230b11dae93a1e0ff625fe02030709eccf06f515e31b6c34e6c5f0e0f5180057f60c213a24072c90cb17aa1751df1318f8e2c6d8fad106d60b18f712f0f20444eb050dc5fffd040f08c6cb0205103802ed0444e72417484829d4dedb671a31221def0b0e10c7ead61500bdc5d201f3cedcd9201be705082dd519f90fdcca00160dbd3aeef1f301eefc210501e0de1af1befecf1e91653e0bb53e2bdfe70b04f1fbfc162aeb2425171d1c28dc1fe91ccfc6d9dadce9e3fcf3fcf7f5e8f8d5ff22faf33de4c4411319e8f1bd1ac31bef1cf4fae4b612084df004f2080ee7f500c0faf9ec23e0ee033b1d28dcb8ef14f3f47feb201d2befe542f0eeefd90cf71710ff9ffa4400f40c3ccdd5fcbb124c0741a70bf8192ace0a3afdefaffbee260b
5	7	9	30	1798213372034000	1	5	0	17	\\xc64deb5624c160b600e72ad0fe1a322a0d1bbffca512070deeeea40a9ef2fc2ed61c33ea1490ef090ba608fce5fbcbfd58a7def3e895f730183639002cd2d3fb41afd007e5f4e8fcf0fece3531e1fce704facf1c270d0c210742d412cd05b718199ecb5001d5c91502c2d9e3c425c240dfe92f073e1cefe8ce211449fddae4003a472ff93904fc1f0c928fe729f422be07fad1fba0100a02c5de21f1ef1834ea30233e10e1ecf50dc04c174cca241451ba26fb23e1da05222cf0c6ec1006d6d9f650cb2800ea18db2115171b291ed51525062ba3eef0bf0d42e567ec48b2de001a15b8d847b1a8aae61e23e906efde1d2265f0378f38e429f7d9fde5da17e0c0881b6cfcf0e3036bf4d7052fff2a1b7fe7291cde041006bc2230d61224bee905f21e0a351df534a5e91cb116f321c938d7f209173ad612caac09e82833532e0023c11b2d4d1eed23561eba582e24cb2e4deb0e35affbe50e1c0112335f0645f010becb2620010715c572df1fdf17f709a5ff34f74107dbe11c070253fb464211
5	8	10	31	1798213373459000	1	5	0	17	\\xc00d0906eedd4004f6b0deb6db2fabc9e128c3e0eb0745f7e51724011ee23946e981ee2dd8f2eac918f3f323c6e11b1b35de00d7f2e5a62217f0f516e706d1322425c030eb100b1040dffcbcfcef2900e2d50034443b17fdeb09e505dc1dd250faf6c43c152534e14eda123429e8c6cbeddcf10713f2eaf8d2f0b9ecf8d4df0025c7f809ed20f80de6d6e4f1b9eb16fc181430d421efb9fc10f8d3fcff12e2fc040cda1c0ada0d19fe2c1a0df2f7feee183144f83a3debfb272300e5f219011446f8e71ae4f6a7f5e104f4dd1dbed33341f911221a451af52d1042ec2de10f0017190820280aea0e2809e41818d6e51e420342f5ef51130ec61443efe12f0b01cf1b2e17e3f3f3161af45b2cff2340efd71708eed944fac5c0fde7ce071bc61ec627d8201ef811fef42d324203facedd023ecfe123aca9ecff093902f92d3400de012c0e15d814fd2b07f2291128e62f15d9e6eeeaf226170f0b080517093b05f61117f3de11eedffe02f3f1ca01fb111c0917095bebebf6132df0dded20fdf6
5	9	11	32	1798213373577000	1	4	0	12	\\xaef9b106fc00e05208faf00eea1b1f01eef4f7f4cebbe0f33259defc0fdd23371bf8dbd9e83245dd0debf9f5fcf6fd3e1d0d2d05de53eafee915223cf21acc25e11ecf28ebf21af8eaf813d130c7c81ce0faf53f06040a2becdc25430f25fc150ef2037f291208d40903e908151c0808e4ccbdd5d703ebec3d19b7e9cdee1100acc91311f0320110fb1f0824be1bf2d119163efce0dcd32ae53c19c94026fe16ccd5ed12b4d8fddf2233c925f24eef2e30faec10c82c04fd0ffae2e731fdbbe3e227dbfbef26eb0e091622ea66561bc90ee60319082fb5f4e7f9fcb71c278d00ac0bfd411640e82b1d3bf903fc15fa41261cc8efd910191b1922e6fc184628e1d3dafb12350bea29fff1224a0906dc3bf555ec24e60fcce6eafa08a4f80cddf1e2e6cff8ef26210a12b21a270eaff72be619181af4e02bf4f22ff9382400240014d9081324ffe31af820060ed0e4d5fff0fedf090c2015f017c3f513280f164d29bcd1fc230ce5daf8aedef3ced4e93aeed7f8e5ed180ae7b72422d3e1011926
5	10	12	33	1798213380610000	1	3	0	29	\\x21e70fd958e30501f2223620e4e4fe0eb9efea30dc02e12a1300911e0ad70140e6f439f60813250c2b460b41021bddfec00d08eef01c3c18e6cd140fefe5b80d1efa1720f2c711121cd9ff12052907ea29d9dfd6c6f42bc0e119fde67f35b20d03f20e6219cb16ebed08101d14ebda15d89df60f192831dc220418a1b005f90044cbc4daf30bc9daf3e2f9ffd10021ce2c49dd0cf4fbd7db1d07d6f6220b07402ae2eaf7d9f708c2f306d8f15026e5c22bd1eae016eee9f710d01210b51f11ec2422401204f4baecf20a5d1fc8280a2cb6ffea420325ed021f461430e60dfb0008fecac4dee9ca36ea2ee4fec02247d03f1804430cf0a7f427eefd2b04e30cdca6f4fbf2bfd00726ea1bfa1ff7e04112ed02ebf502c6fceb0124ad080c1734a5ea1fe531c51df20bccc70619e4051bc8e71ff03020cf33b840d02608f24dec00f12ad42c5140faeffe44f915d4fd1802fb2edde7b1153eea2cca42ed31346419bdf253231e322f1a27e93235bcf0a0cd0eac0fb7fe0a2d2afaf40dea2eed3256
5	11	13	34	1798213381673000	1	4	0	7	\\x005918fc07f827fcd001e7fc0de0001b4105f6f64b06f0090943161421e6bd53060bdb252d2bf7fdc8f00f4701efccfcc7e8cbeeebd4f003f61c0fde2dfae24d32ddfa1ae9490104e635d8f802f0f1d7d9deee2e15d5fee0c30afc0a2bd30a4ed7b3f87f013218ccdcccff24ee0a1816b3d9360202074efc3708edf904e936002720cc6f130fdde6df3d2501071f28f9db2fc70ff74b08e0fbb4fffac4f926bb17e4fc0fe3be220ac90de3f81e7600dbe2092911651231e919fc14ec6a21dddbdf2ecefe42d6c914c618d2ff09e3f6fae505f833d5ec27fce124d8fd12d8f600ed55101dee1fc60b3af3f9f3d8b7faff05ecf31b0d3ab4d7ea10eef7b6cf23d00b10ea20eb0af5190ee8f523d9c4d4fb0b17dd19d9f9ebd6e2e0f0fec403c5fa0cbe06f9d1dedeecdb2711f03cd8dafefef3e5fb0671e7fd1c09e21e091af100f6dc1722f22603e8e701162bcd15d83fc704c113291ac308091bf341f1540256fb0cf800f316fc0debfc012730ed17e5d6e0d1fc0b340215db4c031e174ef6eb
5	12	14	35	1798213387124000	1	2	0	19	\\xa732edb61c7f292104c5d21dfce2edf3034febf1d952082802cb0ad60811f9d9251fd6ea2417b22718bf40902b0223f8261802fd0d124e35cfaf38ef1d1ea9029a2cdb0ee65037f40406421918b551e1e0ba12cbbec54756a0e48b1bfe2ad80f0bf4ab511677312702c935ea29df2df3cd35160424ecf7ae27f02ce4e8f1f20027e4091835d3bb1edefffc3326bf09b53929e8dcf2f0f948bc1d8c29eef51b24a7012fd95213349db403e0e638f000f8eb0ba95cf821dcde3330f22a223dd0229f2cf10265fd3d0ddc25052f7902012f1c03eacf22d6ad96fc53ade929deae001210ce0c22ec3431f9daeb2e21bf16d84c2a17e96126acffb046f9c0d6fcf6c5d707d2e4971ada1050f4c8e92a43ca29b51b9d17cb4db1082a6ce913e2fdddfb4b72084ac6efebfe2df2a621da2c24fa09d6b01c145a552d3b1a594308ea0400d30903f3f7f61da7fffa30c51be0050be9cfd729be2634f6f4fbef21cc2e4a42aae45a171a0047d29fa5d139ee12f82df6adecf40ef031001a13ed5cf7d5e034
7	0	1	36	1798213415748000	9	3	0	25	\\x0ee33bf227dcddc6d9151f1e0c2024edd0ece50bd319dc2af34ccb00dbeab6fa9d126852e5eff714f2050a0107e63a0c1c05e1ed05f3280a0f0315f2152e06f3ec31fae7f216ec47cd15e53e15da3f1d28d6f721fe01411826140f121ef9be04eae0d53530ea3c00f609070bb4b6d344c403d50cc1f8f82c3f0bfff10f521e00f8bee12a21d9d2e3f8de05cdf5fe1fae2e3f05ef11c3ce1f160713221403e70d3df031ea1d0afae6eadbd7e939fc21f217ce0f27ecfd0e454ed7e9dbe6c8f3bd28f3ee02ee1736f46ec110cce00ee52e3c05e1cf0efaf336f335ee15eece1f00dcbb1b151601a43409d3f0078e0dfb121f13491a0b0105130f18e44742150fe4d619131aaa20fee62aea2814ffe8fec3fb01effae9d41802d2c9b9262fdefff9ea03f51a132efef1ddcdc5f1e92eea0b01128107dacb04242835f0f1d546ed00080bfa1127d7370a343316f8fb17e704cf14fba505f02e01f71d1bfe354e9ff3f8c0fddc11f838e4ff3e16f2ea2ec83c151eeef8c63ff20e3bfe2b04b7d3c10e
8	0	1	37	1798213416687000	1	4	0	23	\\x0f1c1013e01df210f4d821fdedf5fbf1e20f05fb1b12dbf919e80df10e190a0d10fe27031711f50aedd23c1ae5fc13100532f9f4e1f500e911fee004ee1af1fe12ef18f8fdfd0000e01ad71be31315ddf5fd090209eff22bf2f508043715f0ec1232252af629812510fc07cfec01f9fc02e008d2f10214e8f113fb14e8062d00ee08faef02fcf0e1fa03e3d302cff817133a2ffe1dd710fe2011f2e8f5fe20f6f1f513fafe0a13101412fcdc4724fff55306d70d05e9f7cb0eea02d91d3924e7c708fff71317e7dd05fbfce83ae712fef529fbf616fdf83b18090bfbdffd04001308f0cf0ad7e5361b1905daf7fc04df130ef100cc07fd2444fd26ff0c02d5ecfc10e5051feaf2e9d703ea19f7261908faec240ce0fb3007f606fcddf3031ddc0fe7010bd8f52df1d415e3e90c1de4fecc24ed4cdf1bfa12ec00e501fd21070009f21d01e6def7f212f43cf9fed90813dd1df50bff0121f0f60cf04323ef1cfffff3dde4f31df2ee0df0e22513edf3f9d2eff7fc1efa01e70cf1051c130916dd
9	0	1	38	1798213416708000	17	2	0	21	\\xdafbe41a362ceedcc438d80ff1e7d91456b503f8bbe70713d806e14cf803d24bd8f9f22c15c921fbafea280d73f916f7f442e8dcf9cfc2f6e2c824ab36d6c2fa170ce7f6da00130a4c3503300ded3ed1d2e1dfedd90647feb2f4713ed710d421a5d11f754434c5f003dedd180a08de30453a202f28285c3a1b1deff6d3e25000dff61519f7c02bcdaea6faea0502b5c303f5e523de8b08ef030bebead938d844f2e8d418caca22b0e62096ec3946190928bcdff5e70fee2c22d62af2016cb2e581f1e43108e8e81400c823fa1bdade27361afa00b5b11f1116fab5433c072600db0e161de4dbb8593e1df0d8090414e31ae0200b0074f407fe205bea04dbf9eae4f845ec01effa253e273cde05c0411e0c29ab13ed11fc0910dcde22a649edcf21db2ede5e09cd05a91314fd34040cfbf539df2611d4e60aecd108ede5d005004a103f1423f201e9f7095518d9dbfeb5033ae1dfe11a78e507051c1507400b50edccb51e030752fe11ed05f6aff41f91ccdd09df3244073ec3e1e52825a5063f
10	0	1	39	1798213416752000	17	3	0	23	\\xf8e814f4e2d7242b1e161f11d10edb21dbcb03c1f75fdcec45cef94b09e2013ae7f11e2ffee425f9fe38012ae228d114e40d2bc2076dd61126f121120122faf50014f71f63bcedc9bd2212e72c4139e5eb10f2090bf7f93f0212d0d901cac6f9d4eddf47e10d3fd6aee2183621bd1406030c3f2b0d02002f0b02e115bd0508003a2acc0638f9efd99103dbef07ab1ec0a9272259f6ebe0ea61e4d4142b1a4bd2fdcd04f5ee9d15c83600fc5f681103ba04eecd17fbc2ddf82649f9030c1c9e35d7cff6ec27c99fd2322a0004f03bd828a6eebd0b7f1521d802fcff73142ffc00dec6130ddcfbeeb0e3075e0cd42954da2fff0d0a1c1df80fc82b06e75e09c214b3ece7d003dfe1f06c05de0b8fcc27f099e80c1edfed133e22f8d0fa2ff91b3b10dd00fef5fbcc2af8fc1c001d2102fee144d9d44da8f7624bde05010413db00c5532620e2b502c9bff4eb60bb007adff70110ffd0f84433b722244420f62167b826d903bddb053dd8d91928e23c1c0c2ebef1d818ff073a3a9bbecafad8eae5
7	1	2	40	1798213416796000	1	4	0	32	\\xbd37cef8fa2ecf1320e6f60fdbe6d6c9dbf6f8c105f2003aafe902190c111fdc022b285338ee10dcfd151509070012c4f0fc3f1c1b45f05329f62cf1df09defdeafdadf70cfc13eff7e400e30e96d420dbe3182bfd3a1e27fa260be5f702baf9abfcbd1e061d140c4609234a2212ce01450a1335dd1cf8e87fdcd6c8eff43100e40306da4deee32cfff7edf3d40dcd94effaedc6ebd2fb3af4000d3fce15fa0f04320e0f10e3d91524a8fbf324da470ff715f8521ed015d8feda770b381df62f0bd3c9ae3e1e0c1008fe2918fbe0f7db0edb150354e9011402fcf2c0021a020014ce1bf7f31400f35650e10cf7f96d2010ec041e1042b016e3ed3216f2fcc19d041adbf72cfbecd83f13da10d901b027e10adff731113543be0f1916fe0ee51334d2e51b0de0ed200cbf03eb04f2e40d0cc513f4cebdde1605d30f292a200f0010f042da4efd502be10600d220ffe00f8e25fc332af93f12e310e415e4431cfd24f7c32711fdc7ee20befef8e3e6dae6d7df1b03351137d928a4f324256216ee
11	0	1	41	1798213416847000	1	2	0	20	\\x2bc028c94f11fbd3c65bf01906305d194fd601e501f5e137b5e0e934eeebf50adf171e19fca332ffe2b9df502827c9f908640de0f082fc15ddc024c516d68e03d1e11524238712df2e10e25924221ef908cbe2f1de2dea3001f7f824f458adeff8fa09580a56ffd8b8d815120cd9fae22a14271ae70019bdfefa05dbac000300e109222ffce916dfdb99d3f0fcafff9727decc24f2a1c906153fe9191b3e0629e8f81ff6e2cee8f501facad20e2533217dc7b11ab4ed3138e2b304b4ed2e04ddf7f94019f2fd08e80ef12a2b7a050641350030e20e09160cd83fc2080d4fd1004007f7eefafd3c64cd32dbe30f39dfec4e19d317e108bfe416534d12acdff2e5e2e3fa7027fc0811fcfd484fd4e43016f9e9efeaf4cf233923eee5e7fae308cefbb0ff3e102cd0cfc2dca6f039e1f304132e8908fdf2ed380004ea2d0dfae000472b12070206e2e0671840e7af432f23963df7cdb6356e1d30fdfb413438ce0ee3d8c324ce250dd01ddc2341b8fcd7e5de9f81d5fe0d366bf7bd0bedf3cfd13a
10	1	3	42	1798213416886000	8	3	0	21	\\x10f6021e2fd6e1d326700b4bed26c82496f1f631f9e5d22a43f7fce6fcfdea09d63505f6cfdb18d5e8fc37b8e502e8f1dd620f040a2bfff10acfebf3ef2db5e0e8c941586d3194fce3ee182b260b1dcfbdf50d1bf4df264724e1283d5302d7c6dc6d38203961e9edf6e1e208ff4cf61cf63a4d49eee5e738345eedfd37367f003647f8eb253b061b0a278423faba11eb11093312f0c022eb41eb5811e20d402b0bdb410f0b15fdfdecfbfeeeffdffa16f5d60c11c0d6134724a604b949c83701c80b5c46c1010db427c1dbf30c2ac24334c60c1afc9f2e20de37d4e91d0c1a00b9380ae900e3e935fa2de5e6fe1af52a0bf7bce903edb300fc15e1fdd7d9e6a3b99122baee1c0030f72a17eae8130f022509f5b62aebe2360321c7efe102ef02c0bf26ebe7ea24dcc638ec08ead0e0f7de32bb1b1cb5f4eb01080dfe8618fe00d7ef3f3650f33679e80b3bf9dcc2dbe8ebaef2ed04053903d39a3d67cd2e322f23d8b0f0fdd3bdfd03e8350edfc4ced61c08e5ef1e6061da38db33d7facbfef9
7	2	4	43	1798213416886000	9	3	0	21	\\x10f6021e2fd6e1d326700b4bed26c82496f1f631f9e5d22a43f7fce6fcfdea09d63505f6cfdb18d5e8fc37b8e502e8f1dd620f040a2bfff10acfebf3ef2db5e0e8c941586d3194fce3ee182b260b1dcfbdf50d1bf4df264724e1283d5302d7c6dc6d38203961e9edf6e1e208ff4cf61cf63a4d49eee5e738345eedfd37367f003647f8eb253b061b0a278423faba11eb11093312f0c022eb41eb5811e20d402b0bdb410f0b15fdfdecfbfeeeffdffa16f5d60c11c0d6134724a604b949c83701c80b5c46c1010db427c1dbf30c2ac24334c60c1afc9f2e20de37d4e91d0c1a00b9380ae900e3e935fa2de5e6fe1af52a0bf7bce903edb300fc15e1fdd7d9e6a3b99122baee1c0030f72a17eae8130f022509f5b62aebe2360321c7efe102ef02c0bf26ebe7ea24dcc638ec08ead0e0f7de32bb1b1cb5f4eb01080dfe8618fe00d7ef3f3650f33679e80b3bf9dcc2dbe8ebaef2ed04053903d39a3d67cd2e322f23d8b0f0fdd3bdfd03e8350edfc4ced61c08e5ef1e6061da38db33d7facbfef9
12	0	1	44	1798213418419000	1	2	0	19	\\xfc7ff2cc4d204cf12af9fbe4f206471fdbe9e3dcdffbf2f9c442ff0e3bc1f6e8f215df19f1cb070a07f1da1f011ae43ff9d4389ef0e3240d1cd51a091224ed23da07dd1de1c24a034acd2ee00e2dcbdd2cf8b4104220ce3df01bea53f214c40cd49f065b0f132f13d3b6da73f7db1af6f127ead1e5f615bd7ef5efe2d5f3d800303d22ed641f01e3baf320c519230ac9f514d218ecfdf5d300481131fff511fe3c0835e5c7b9eb4bdaf8ca23e9153bf00ffbf311f4efd8002a09c98307f722f01f22be1417ec0ef814c912d91f371e3bbae0f0edea0b2f04c810f93d17cdc300020df7d860dd192bd0331f5fb97414332f45d6fff200200fe72732e921cfe900c606280347c4db541d13151ab3f5ec4fbe26190e271703f4b017f710e3f1cafb35ec0c13bd0bd000aecb07ea0c03fcfff5e5c0d4f9ebf802fa06ea52193815000be108b9f4183391edf3e6ef18eff9df9be4fce7d70909f0db281ef2c912045924d730010919f4f7022ee53eeee90a2005c200ccdd1bffcf291516223fd0232d
12	1	2	45	1798213418470000	1	3	0	25	\\x6448f2def72762d104e537f13aeb13e2173dcec72138224bed12efe7151d0b1132f61503f4e3124621a9c610f239f6087b01fecddebb19ffcc0a103d3be0084219ead91e816420293d1ad70336ee21d7f4c2e5d5e627f0a117c8d2ddcd0181e7bccdfb5e072cfcd802e10546f6fde700281cfbeabdcf08f0d7293af8ffd61e00e966533d0deefbe4cf3105db092c4ccadeb6221cfa5804e9dcd71bec0731f02ce7c1e4c998b9c103a3f5daed684fddd701f500021eeef6c5df1ff5aed1e6ef1138271ff6000c4405ddfbdaff051e30d9e1e23510680c45d80f13a43b0ee9a500372d0d42f6080b17ee1f22f906180b2524e2ef17e0ddb002f4fb35e2cdd0f0e2ce3cdc0409dbbc51fde60708cce7fdebd04f24eae11df3ccd8c1da0e190c0b1920e50344fff3f40487e7b12cf6d7bdefd2d1e52300e52744172f3841352edf00eb1a260df00902bb16f3072e851f1dfcc9e90df5d127e0f8ee4a120c10f7261cd5da17ecf70d5afedc311421f136d90ffc08c61e192027e521fc07ea24fd0bf3
13	0	1	46	1798213418546000	1	2	0	17	\\x3007e502211d211e0b430a45acfaee30e3d5d0fd0948e03fc9270af608e7ee60111bfeb5fc1415f5efdadb10df1d09fe7330d4ee11d063dc310de6b7da1abb140ce1d5ba1a03dc08281628ff1dd247041897bd0335dff9201d14991e2d02b60ee3e4df5b114102f2e8375fec16b6e83709021834fb4119d90fff1bf7efd45400d4f7dc584a09ec04ed00c7cddde208e331ecce010bc0bee41a21e807f216d26cd529d9f81f00da0eab0fb71eddc2e5151647ddf1e7d5de073016f6f20909d40b5724cfda1325da1ed4ffb3fc101219542c051cd001ded9d6fb08a7c44af8f400f909d7ed03d3d0dd9bc0c9dc16112efd2b100d230c0802f9f7172b78ffdc1cda39300e651707bd0723f203110bc80c0ff2f119c41b312f1d11ee50d2ff28031cfedb4e44242b21fae240032ce711fa0cfda3df3e191f220fdfe6241ee4f9dd00edebe4ce16e83b8dd4da14f2491d29f7c004fb19aaf0eaf71e4db626f627153ff12c09cf5b00edd9d85dd40d38ed3de8c88122e60634e42fdb18e801c2ffc406
7	3	6	47	0	0	0	0	0	\N
7	5	8	48	1798213421349000	9	3	0	29	\\xea56fb2de70fcbdd23ca16e6f816c9c00bf72ddfe1161710f4d4ee1e02c1f97ffd0700f906fc1823160d24d6c69609f70f4009e3144c0e23fdc02ae4df20af0912a7ddd43620e8f7e22a0726dcd44fc0d9cee70b1f1134263b0e4528f9b290f8d6dcc0770ab8e6d3b801dd02d2f1d14137ad03533bee245d472134ee01f80c0020fef4c9e3cb0b0c38ace72426d7e5154b220cf5fac11cce119700f9101f461116eb2c3134efd5f2eb20d5f26a1a38c52e1c4a18010ef1063f005ee83701a4f3a9e8e4d6f9d8eb0ff644f0cd255a3a0a21f2d0f0132c56011cceec0407056700c3e9c8602c0cdb1e5bfd26e328011f9707e2ee162141e0f0df0f2732eecd05d0bb2a10badc50e3465ad5e21fb7eb39dd75f7e6f7e41527103ba62e44f934e7242f090d15f212c9de1802e60412e21af18dc3d4122e00bed5322040c930ec220020d2051823c51d8b020c5937f5cc12180f0ea19af7fd32e0f522f375e7f2011130b9e532fcfe0a00ffbdfee2bd2be5b8d1c413c94d3500223ba6f7a53aad182f
7	6	10	49	0	0	0	0	0	\N
7	8	12	50	1798213421778000	9	3	0	30	\\xdafdde13dd23b4d607d22cf3daedf7a919ba17d5c0260022c4f3f3090ae7042602fc221d07f20f203beefaeffac81609412201e6fe44283635b817fde81ee111dfc309ea3f00d616e032f13832ed33d303cbfb352611302942e93828f1bb810ce1fbb85410cd2bdac3e7eb31c4eefb3026d7cc7513dc224a61340eed1be33400eacf00eec6b30ae02dcbcf2cf6adc7f13204f6fa10a206e813bf27cd2e2a2c482ddd131421bfdbebe7f5db0240dafdfe22291632ddf3f51a40e641f618f1e803bceddfd7de1723e90c2bed0dd61124392b00ef044ffd220ce2dfe42514133f00e8e3c9374c0cce29f91acd1510f641f152dc344419e4b20ed914163cc107b8b3d72e08f0f70af64057c7fa03b2112ff02e18f8eff2f62632f0bef92ffd040bd913f71bb5e203eaddd0e0cc0417011de9b8dae90e10380ef2322d442301f910002ff6140b35ba38c9f04141273300034ceed4b6a623093cc7e00fea3527d4dc1904b5d7f618f81edc07e602ecf32ee306dbc7fba2274000f442b336e0f695e532
7	7	13	49	1798213421570000	9	4	0	31	\\xd1f3eff3f6018ff0ddd52143bf13e4ca04cd17e4aa26f121e7fedef4c8e3c573f2f712f7fd19061ff9151ff2edc0f1f04f49f7d61639150ef3032ef2fa32f008d3a62bd440f29613d10204512ce43aaf05e3131a5e1c03112b173f2c63b59f0ed8fcda6bf2bb12efd103f339f0f7f22e128bc81700eeff63410224f9f6e64500fafdf6e4c0bc1dfd279bfc66d6c20813163f2fe520c924a52ed959190d113c1518ec0c2cf9bdef161d05d6da7ffb201339f91e2cd1fcd91650e967ef43f5ddddcc1ae2fed8221dd30934d6dbea29112404f1e7441c123838ee1a080406126300be03b15f18efc04702e8f400e5e154f901bde92b0f0cc102f1fb0f45dfecd7b1f018f0dfffdbf13641f7f521c91002f7560f1ccefdbbfe441df401111618f4f5092413cdbb02fee5e9bddbff252927d2a6ecf9130b18f0f0222522c5e10c0000341bef164fd72ef2161d4c0026d81f39eff8a2cb031252daed17dc5726dedb1e50ace3effe0bf4f804d7eaf8e40fd3c8cecffed4113d0e023ab909c21b93f93e
7	4	13	47	1798213421002000	1	3	0	27	\\xebe6eef0d3e2ec1a08dc2b25e805d404d312c8e7a430f5170d200109f0c10043f813150d0a0922ee08f714dbc8f8f1fb4737e7f5002d0563e1da2d03de52e2272d92321b0dd4bf11d40bf243f0fe15f7df0207013223e22d1c04183242addcf5f9121b55ced5ffb5ce01c30ff9ddf50e2ab5ee42fbee1d121a0905080b0a2c00ed08eb13e0ceddeefbbef75fffb3c0e9294be500360b3a0c19d9340d350b1f11011a0a47e6beb90a0c0abed23ff22702661b1ce3e7ffd71903c11d1bf7f8aafaf003241f0fe230d9e635d7d8092f152c103413e73f1b0031b620d61f2e286700ccd0cf6406f9ff16fa09f71910e9f9d463de1410ed250f04180df616020211abd10efdcef1f4193602f4d413d614e3ef1fd0fa110ab6141f5c01f8f04327e71212f70cdda11402f7dbdce20220f40ddc81d516f8ddf0d3f83651dfbd060ced002315da2410cb151a2324380dd0061207dfefc2c71a07180609150d6dfeb6060107d9df061729d90cfc190c05ea10d7b5f6c426e9351ae6213dea1dcef7c7cb11
1	6	13	51	1798213394141000	1	5	0	22	\\xd4c2d22405c83da727030b53f2e1f7d635c5dbbbfef5d6e9dddbdff4cfa8ea1b04f90c6122dafe142ddffc2e1fe6d9063cefe7f0f640091624cd12e2e7d0e33adcfbe10309f301eddbf728fd2ef6dbb4fed00f2f090611bd08dc050d230fd200ec271122070c3e2fc0ebbd1de8d3f60c2af2fe3dd3f2ba1f312dd7a70de1080008e8f90e2f13d41e09eecf18e52704fa3a40e6ee18dbb90a2f2408d64a18fe360443d56bd6fc2fddb427a61adce013c8235904167737fbfc360fe4391923dc1e2d2713d83027e63853f403e4d3f8f6f8f9e5c1073fe427ff0f0fd4f105220400ead2a54c0ee010150b1acb18ff4202ea4be0df1af7fdde2ffc28ede6adc6dee2b60d091cc15cef0144db06e6f708df01b0e8d02fff41f119ee09ce3d2df0f62523dc2ee726093f2de025b5ede5cfe725ead622400f223bdd16a6f8d7df12d000f903300155e40a36e61426f005cc7f330709dae2172cd312e6114703250a20f702fa0ecdf8fc1ecfe3fc07060f11b1e624baefe1072c1dd53ff0003f03def032
\.


--
-- Data for Name: passwords; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.passwords (org, owner, hash) FROM stdin;
acme	ana	$argon2id$v=19$m=65536,t=3,p=4$9BUGfFq3X5oou8nbtepw8w$qSpc16jyHtzbcTjBAF7UrYf+ZfPSJn4+lNE8ADxjY7U
\.


--
-- Data for Name: postings; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.postings (space, block, term, entries) FROM stdin;
1	0	^prices	\\x01000000
1	0	cent	\\x02000000
1	0	decis	\\x01000000
1	0	float	\\x01000000
1	0	larg	\\x01000000
1	0	lost	\\x01000000
1	0	money	\\x01000000
1	0	price	\\x01000000
1	0	whole	\\x01000000
2	0	busi	\\x01000000
2	0	port	\\x01000000
3	0	^posts	\\x01000000
3	0	hugo	\\x01000000
3	0	post	\\x01000000
3	0	written	\\x01000000
4	0	npm	\\x01000000
4	0	instal	\\x0100000021000000
4	0	packag	\\x0100000021000000
4	0	pnpm	\\x21000000
4	0	shop	\\x0100000021000000
4	0	500	\\x41000000
4	0	^refunds	\\x41000000
4	0	abov	\\x41000000
4	0	approv	\\x41000000
4	0	count	\\x41000000
4	0	hang	\\x41000000
4	0	hàng	\\x41000000
4	0	money	\\x41000000
4	0	need	\\x41000000
4	0	refund	\\x42000000
4	0	second	\\x41000000
4	0	support	\\x41000000
4	0	too	\\x41000000
4	0	đơn	\\x41000000
4	0	文	\\x41000000
4	0	注	\\x41000000
4	0	注文	\\x41000000
5	0	^answer	\\x01000000
5	0	answer	\\x01000000
5	0	british	\\x01000000
5	0	english	\\x01000000
5	0	blue	\\x21000000
5	0	car	\\x21000000
5	0	estat	\\x21000000
2	0	checkout	\\x21000000
2	0	fail	\\x21000000
2	0	test	\\x22000000
2	0	test_checkout	\\x21000000
4	0	0	\\x62000000
4	0	1	\\x62000000
4	0	10	\\x62000000
4	0	11	\\x62000000
4	0	12	\\x62000000
4	0	13	\\x62000000
4	0	14	\\x62000000
4	0	15	\\x62000000
4	0	16	\\x62000000
4	0	17	\\x62000000
4	0	18	\\x82000000
4	0	19	\\x82000000
4	0	2	\\x62000000
4	0	20	\\x82000000
4	0	21	\\x82000000
4	0	22	\\x82000000
4	0	23	\\x82000000
4	0	24	\\x82000000
4	0	25	\\x82000000
4	0	26	\\x82000000
4	0	27	\\x82000000
4	0	28	\\x82000000
4	0	29	\\x82000000
4	0	3	\\x62000000
4	0	4	\\x62000000
4	0	5	\\x62000000
4	0	6	\\x62000000
4	0	7	\\x62000000
4	0	8	\\x62000000
4	0	9	\\x62000000
4	0	^step	\\x6100000081000000
4	0	restart	\\x720000008c000000
4	0	runbook	\\x720000008c000000
4	0	step	\\x720000008c000000
4	0	wait	\\x720000008c000000
4	0	worker	\\x720000008c000000
4	0	add	\\xa1000000
4	0	no	\\xa1000000
4	0	ship	\\xa1000000
4	0	total	\\xa2000000
4	0	^tax	\\xc1000000
4	0	amount	\\xc1000000
4	0	cart	\\xa1000000c1000000
4	0	cart.py	\\xa1000000c1000000
4	0	fifth	\\xc1000000
4	0	py	\\xa1000000c1000000
4	0	tax	\\xc2000000
4	0	^move	\\xe10000000101000021010000
4	0	bill	\\x21010000
4	0	bucket	\\x0101000021010000
4	0	invoic	\\xe10000000101000021010000
4	0	move	\\xe10000000101000021010000
4	0	new	\\x0101000021010000
4	0	^staging	\\x41010000
4	0	host	\\x41010000
4	0	old	\\x41010000
4	0	stage	\\x41010000
5	0	tab	\\x41000000
5	0	^style/indent	\\x4100000061000000
5	0	indent	\\x4100000061000000
5	0	space	\\x61000000
5	0	style/indent	\\x4100000061000000
4	0	=k8s	\\x81010000
4	0	=kubernetes	\\x81010000
4	0	^k8s	\\x81010000
4	0	alia	\\x81010000
4	0	k8s	\\x81010000
4	0	^kubernetes	\\xa1010000
4	0	job	\\xa1010000
4	0	kubernet	\\x81010000a1010000
4	0	night	\\xa1010000
4	0	run	\\xa1010000
1	0	^mysql	\\x21000000
1	0	mysql	\\x22000000
6	0	^find	\\x010000002100000041000000
6	0	find	\\x010000002100000041000000
6	0	symbol	\\x010000002100000041000000
1	0	^postgresql	\\x41000000
1	0	kept	\\x2100000041000000
1	0	order	\\x010000002100000041000000
1	0	postgr	\\x42000000
1	0	postgresql	\\x42000000
1	0	sql	\\x2200000042000000
1	0	storag	\\x41000000
1	0	cart	\\x81000000
5	0	style	\\x410000006100000061010000
1	0	cart.py	\\x81000000
1	0	negat	\\x6100000081000000
1	0	never	\\x6100000081000000
1	0	py	\\x81000000
1	0	total	\\x6100000082000000
1	0	^builds	\\xa1000000
1	0	build	\\xa1000000
1	0	jenkin	\\xa1000000
1	0	run	\\xa1000000
5	0	^city	\\x81000000
5	0	citi	\\x81000000
5	0	lisbon	\\x81000000
5	0	^hotel	\\xa1000000
5	0	hotel	\\xa1000000
5	0	river	\\xa1000000
5	0	stay	\\xa1000000
5	0	^editor	\\xc1000000
5	0	editor	\\xc1000000
5	0	vim	\\xc1000000
5	0	^tomatoes	\\xe1000000
5	0	sun	\\xe1000000
5	0	tomato	\\xe1000000
5	0	^basil	\\x01010000
5	0	basil	\\x01010000
5	0	want	\\xe100000001010000
5	0	water	\\x01010000
5	0	^mint	\\x21010000
5	0	mint	\\x21010000
5	0	plant	\\xe10000000101000021010000
5	0	spread	\\x21010000
5	0	summer	\\xe10000000101000021010000
5	0	^releases	\\x41010000
5	0	main	\\x41010000
5	0	releas	\\x41010000
5	0	tag	\\x41010000
5	0	^style/verbosity	\\x61010000
5	0	concis	\\x61010000
5	0	style/verbosity	\\x61010000
5	0	verbos	\\x61010000
5	0	^standups	\\x81010000
5	0	standup	\\x81010000
5	0	ten	\\x81010000
7	0	^deploys	\\x01000000
7	0	deploy	\\x01000000
7	0	freez	\\x01000000
7	0	friday	\\x01000000
8	0	8601	\\x01000000
8	0	^write	\\x01000000
8	0	date	\\x01000000
8	0	iso	\\x01000000
8	0	write	\\x01000000
9	0	march	\\x01000000
9	0	review	\\x01000000
10	0	branch	\\x01000000
10	0	call	\\x01000000
10	0	wip	\\x01000000
7	0	box	\\x21000000
7	0	cron	\\x21000000
7	0	stair	\\x21000000
7	0	under	\\x21000000
11	0	launch	\\x01000000
11	0	may	\\x01000000
10	0	^logs	\\x21000000
10	0	kept	\\x21000000
10	0	log	\\x21000000
10	0	month	\\x21000000
7	0	^logs	\\x41000000
7	0	kept	\\x41000000
7	0	log	\\x41000000
7	0	month	\\x41000000
12	0	banner	\\x01000000
12	0	green	\\x01000000
12	0	four	\\x21000000
12	0	slogan	\\x21000000
12	0	word	\\x21000000
13	0	over	\\x01000000
13	0	pilot	\\x01000000
7	0	daili	\\x81000000
7	0	merg	\\x6100000081000000
7	0	reject	\\xa1000000
7	0	outdat	\\xc1000000e1000000
7	0	rota	\\x6100000081000000a1000000c1000000e200000001010000
7	0	wait	\\x01010000
7	0	week	\\x61000000a1000000c1000000e100000001010000
1	0	^queues	\\xc1000000
1	0	go	\\xc1000000
1	0	job	\\xc1000000
1	0	queue	\\xc1000000
1	0	redi	\\xc1000000
1	0	through	\\xc1000000
\.


--
-- Data for Name: projects; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.projects (org, owner, id, name) FROM stdin;
local	me	a6pwfp96pv	shop
local	me	vp3m3eqf3x	blog
\.


--
-- Data for Name: proposals; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.proposals (id, org, proposer, client, memory, version, action, fields, reason, state, created_at, decided_by, replacement) FROM stdin;
mzcgk03wqr	acme	ben	http	47	1	revise	{"text":"The rota for merge is daily"}	Changed	merged	1798213421050000	ana	\N
hnb99q8zaj	acme	ben	http	48	1	revise	{"text":"The rota for reject is daily"}	Changed	rejected	1798213421435000	ana	\N
x116zxw0yd	acme	ben	http	49	1	revise	{"text":"The rota for outdated is daily"}	Changed	waiting	1798213421671000	\N	\N
r43cmt1r6m	acme	ben	http	50	1	revise	{"text":"The rota for waiting is daily"}	Changed	waiting	1798213421870000	\N	\N
qz1gbtq1s3	acme	ben	http	40	1	replace	{"text":"Dates are ISO","title":"","kind":"fact","status":"","at":1798213421900000,"tags":[],"files":[],"concepts":[],"pinned":false,"confidence":1.0,"importance":0.5,"metadata":{},"partition":"","foreign_id":null,"key":null,"format":"text"}	Moved	waiting	1798213421946000	\N	v20f67282x
z8derygdwd	other	eve	http	44	1	forget	{}	It is blue	waiting	1798213421970000	\N	\N
\.


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.receipts (org, owner, digest, request, id, result, created_at) FROM stdin;
acme	ana	15c8770f1140db2de6c433c649f8f4557c999a2a3e3837f104ab011b853a754a	6ff780542859c54044a44fe751f772f5361d34400d25dbbdf36ab7388748426e	r763zz2mn0	saved	1798213416656000
\.


--
-- Data for Name: rooms; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.rooms (id, org, space, name, description, archived) FROM stdin;
room_fvtqwcr8er	acme	12	launch	With the agency	0
room_b517y6fw74	acme	13	closed		1
\.


--
-- Data for Name: seats; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.seats (org, owner, room, space, name, role, archived) FROM stdin;
acme	ana	room_fvtqwcr8er	12	launch	owner	0
other	eve	room_fvtqwcr8er	12	launch	write	0
acme	ana	room_b517y6fw74	13	closed	owner	1
\.


--
-- Data for Name: sign_in_attempts; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.sign_in_attempts (name, org, attempts, expires_at) FROM stdin;
\.


--
-- Data for Name: spaces; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.spaces (id, org, owner, scope, project, place, slots, changes) FROM stdin;
3	local	me	project	vp3m3eqf3x		1	1
1	local		repo	a6pwfp96pv	/tmp/byheart-fixture/shop/docs/memory	7	13
4	local	me	project	a6pwfp96pv		14	19
6	local	me	outcome			3	4
2	local	me	session		first-conversation	2	3
5	local	me	user			13	14
8	acme		team			1	1
9	acme	ana	user			1	1
11	other		team	example.com/acme/shop		1	1
10	acme	ben	project	example.com/acme/shop		2	3
12	acme		room		room_fvtqwcr8er	2	2
13	acme		room		room_b517y6fw74	1	1
7	acme		team	example.com/acme/shop		9	13
\.


--
-- Data for Name: tags; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.tags (memory, tag) FROM stdin;
1	money
13	billing
6	money
6	support
24	storage
28	stay
49	rota
\.


--
-- Data for Name: vault; Type: TABLE DATA; Schema: byheart; Owner: keeper
--

COPY byheart.vault (org, owner, alias, location, context, concepts) FROM stdin;
local	me	stripe	env:STRIPE_KEY	Payments	[]
acme	ana	deploy	file:deploy.key		[]
\.


--
-- Name: audit_seq_seq; Type: SEQUENCE SET; Schema: byheart; Owner: keeper
--

SELECT pg_catalog.setval('byheart.audit_seq_seq', 35, true);


--
-- Name: memories_seq_seq; Type: SEQUENCE SET; Schema: byheart; Owner: keeper
--

SELECT pg_catalog.setval('byheart.memories_seq_seq', 51, true);


--
-- Name: spaces_id_seq; Type: SEQUENCE SET; Schema: byheart; Owner: keeper
--

SELECT pg_catalog.setval('byheart.spaces_id_seq', 13, true);


--
-- Name: activity activity_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.activity
    ADD CONSTRAINT activity_pkey PRIMARY KEY (org, owner, client, day, event);


--
-- Name: attachments attachments_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.attachments
    ADD CONSTRAINT attachments_pkey PRIMARY KEY (org, owner, room, project);


--
-- Name: audit audit_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (seq);


--
-- Name: changes changes_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (memory, version);


--
-- Name: checkouts checkouts_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.checkouts
    ADD CONSTRAINT checkouts_pkey PRIMARY KEY (org, owner, marker);


--
-- Name: credentials credentials_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.credentials
    ADD CONSTRAINT credentials_pkey PRIMARY KEY (digest);


--
-- Name: entries entries_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (memory);


--
-- Name: folder_files folder_files_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.folder_files
    ADD CONSTRAINT folder_files_pkey PRIMARY KEY (space, name);


--
-- Name: folders folders_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.folders
    ADD CONSTRAINT folders_pkey PRIMARY KEY (space);


--
-- Name: invites invites_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.invites
    ADD CONSTRAINT invites_pkey PRIMARY KEY (digest);


--
-- Name: links links_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.links
    ADD CONSTRAINT links_pkey PRIMARY KEY (source, target, type);


--
-- Name: members members_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (org, member);


--
-- Name: memories memories_id_space_key; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.memories
    ADD CONSTRAINT memories_id_space_key UNIQUE (id, space);


--
-- Name: memories memories_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (seq);


--
-- Name: meta meta_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.meta
    ADD CONSTRAINT meta_pkey PRIMARY KEY (key);


--
-- Name: oauth_clients oauth_clients_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.oauth_clients
    ADD CONSTRAINT oauth_clients_pkey PRIMARY KEY (id);


--
-- Name: organisations organisations_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.organisations
    ADD CONSTRAINT organisations_pkey PRIMARY KEY (org);


--
-- Name: passages passages_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.passages
    ADD CONSTRAINT passages_pkey PRIMARY KEY (space, slot);


--
-- Name: passwords passwords_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.passwords
    ADD CONSTRAINT passwords_pkey PRIMARY KEY (org, owner);


--
-- Name: postings postings_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.postings
    ADD CONSTRAINT postings_pkey PRIMARY KEY (space, block, term);


--
-- Name: projects projects_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.projects
    ADD CONSTRAINT projects_pkey PRIMARY KEY (org, owner, id);


--
-- Name: proposals proposals_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.proposals
    ADD CONSTRAINT proposals_pkey PRIMARY KEY (id);


--
-- Name: receipts receipts_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (org, owner, digest);


--
-- Name: rooms rooms_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.rooms
    ADD CONSTRAINT rooms_pkey PRIMARY KEY (id);


--
-- Name: seats seats_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.seats
    ADD CONSTRAINT seats_pkey PRIMARY KEY (org, owner, room);


--
-- Name: sign_in_attempts sign_in_attempts_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.sign_in_attempts
    ADD CONSTRAINT sign_in_attempts_pkey PRIMARY KEY (name);


--
-- Name: spaces spaces_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.spaces
    ADD CONSTRAINT spaces_pkey PRIMARY KEY (id);


--
-- Name: tags tags_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.tags
    ADD CONSTRAINT tags_pkey PRIMARY KEY (memory, tag);


--
-- Name: vault vault_pkey; Type: CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.vault
    ADD CONSTRAINT vault_pkey PRIMARY KEY (org, owner, alias);


--
-- Name: audit_by_org; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX audit_by_org ON byheart.audit USING btree (org, seq);


--
-- Name: credentials_by_expiry; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX credentials_by_expiry ON byheart.credentials USING btree (expires_at);


--
-- Name: credentials_by_owner; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX credentials_by_owner ON byheart.credentials USING btree (org, owner, id);


--
-- Name: entries_by_file; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX entries_by_file ON byheart.entries USING btree (space, file);


--
-- Name: links_by_target; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX links_by_target ON byheart.links USING btree (target);


--
-- Name: memories_anchored; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX memories_anchored ON byheart.memories USING btree (space) WHERE (files <> '[]'::text);


--
-- Name: memories_by_digest; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX memories_by_digest ON byheart.memories USING btree (digest, space);


--
-- Name: memories_by_foreign_id; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX memories_by_foreign_id ON byheart.memories USING btree (foreign_id) WHERE (foreign_id IS NOT NULL);


--
-- Name: memories_by_successor; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX memories_by_successor ON byheart.memories USING btree (superseded_by) WHERE (superseded_by IS NOT NULL);


--
-- Name: memories_by_time; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX memories_by_time ON byheart.memories USING btree (space, state, at);


--
-- Name: memories_expiring; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX memories_expiring ON byheart.memories USING btree (expires_at) WHERE (expires_at IS NOT NULL);


--
-- Name: memories_pinned; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX memories_pinned ON byheart.memories USING btree (space) WHERE (pinned = 1);


--
-- Name: passages_by_change; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX passages_by_change ON byheart.passages USING btree (space, changed);


--
-- Name: passages_by_memory; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX passages_by_memory ON byheart.passages USING btree (memory);


--
-- Name: passages_pending; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX passages_pending ON byheart.passages USING btree (space, slot) WHERE ((vector IS NULL) AND (length > 0));


--
-- Name: proposals_by_memory; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX proposals_by_memory ON byheart.proposals USING btree (memory);


--
-- Name: proposals_by_proposer; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX proposals_by_proposer ON byheart.proposals USING btree (org, proposer);


--
-- Name: receipts_by_time; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX receipts_by_time ON byheart.receipts USING btree (org, owner, created_at);


--
-- Name: seats_by_room; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX seats_by_room ON byheart.seats USING btree (room);


--
-- Name: spaces_by_owner; Type: INDEX; Schema: byheart; Owner: keeper
--

CREATE INDEX spaces_by_owner ON byheart.spaces USING btree (org, owner, scope, project, place);


--
-- Name: attachments attachments_org_owner_room_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.attachments
    ADD CONSTRAINT attachments_org_owner_room_fkey FOREIGN KEY (org, owner, room) REFERENCES byheart.seats(org, owner, room) ON DELETE CASCADE;


--
-- Name: changes changes_memory_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.changes
    ADD CONSTRAINT changes_memory_fkey FOREIGN KEY (memory) REFERENCES byheart.memories(seq) ON DELETE CASCADE;


--
-- Name: entries entries_memory_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.entries
    ADD CONSTRAINT entries_memory_fkey FOREIGN KEY (memory) REFERENCES byheart.memories(seq) ON DELETE CASCADE;


--
-- Name: folder_files folder_files_space_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.folder_files
    ADD CONSTRAINT folder_files_space_fkey FOREIGN KEY (space) REFERENCES byheart.spaces(id);


--
-- Name: folders folders_space_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.folders
    ADD CONSTRAINT folders_space_fkey FOREIGN KEY (space) REFERENCES byheart.spaces(id);


--
-- Name: invites invites_room_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.invites
    ADD CONSTRAINT invites_room_fkey FOREIGN KEY (room) REFERENCES byheart.rooms(id);


--
-- Name: links links_source_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.links
    ADD CONSTRAINT links_source_fkey FOREIGN KEY (source) REFERENCES byheart.memories(seq) ON DELETE CASCADE;


--
-- Name: links links_target_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.links
    ADD CONSTRAINT links_target_fkey FOREIGN KEY (target) REFERENCES byheart.memories(seq) ON DELETE CASCADE;


--
-- Name: memories memories_space_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.memories
    ADD CONSTRAINT memories_space_fkey FOREIGN KEY (space) REFERENCES byheart.spaces(id);


--
-- Name: proposals proposals_memory_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.proposals
    ADD CONSTRAINT proposals_memory_fkey FOREIGN KEY (memory) REFERENCES byheart.memories(seq) ON DELETE CASCADE;


--
-- Name: rooms rooms_space_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.rooms
    ADD CONSTRAINT rooms_space_fkey FOREIGN KEY (space) REFERENCES byheart.spaces(id);


--
-- Name: seats seats_room_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.seats
    ADD CONSTRAINT seats_room_fkey FOREIGN KEY (room) REFERENCES byheart.rooms(id);


--
-- Name: tags tags_memory_fkey; Type: FK CONSTRAINT; Schema: byheart; Owner: keeper
--

ALTER TABLE ONLY byheart.tags
    ADD CONSTRAINT tags_memory_fkey FOREIGN KEY (memory) REFERENCES byheart.memories(seq) ON DELETE CASCADE;


--
-- Name: activity; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.activity ENABLE ROW LEVEL SECURITY;

--
-- Name: attachments; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.attachments ENABLE ROW LEVEL SECURITY;

--
-- Name: audit; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.audit ENABLE ROW LEVEL SECURITY;

--
-- Name: changes; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.changes ENABLE ROW LEVEL SECURITY;

--
-- Name: checkouts; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.checkouts ENABLE ROW LEVEL SECURITY;

--
-- Name: credentials; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.credentials ENABLE ROW LEVEL SECURITY;

--
-- Name: entries; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.entries ENABLE ROW LEVEL SECURITY;

--
-- Name: folder_files; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.folder_files ENABLE ROW LEVEL SECURITY;

--
-- Name: folders; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.folders ENABLE ROW LEVEL SECURITY;

--
-- Name: invites; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.invites ENABLE ROW LEVEL SECURITY;

--
-- Name: links; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.links ENABLE ROW LEVEL SECURITY;

--
-- Name: members; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.members ENABLE ROW LEVEL SECURITY;

--
-- Name: memories; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.memories ENABLE ROW LEVEL SECURITY;

--
-- Name: meta; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.meta ENABLE ROW LEVEL SECURITY;

--
-- Name: oauth_clients; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.oauth_clients ENABLE ROW LEVEL SECURITY;

--
-- Name: organisations; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.organisations ENABLE ROW LEVEL SECURITY;

--
-- Name: seats own; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY own ON byheart.seats FOR SELECT USING (((org = byheart.acting_org()) AND (owner = byheart.acting_member())));


--
-- Name: passages; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.passages ENABLE ROW LEVEL SECURITY;

--
-- Name: passwords; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.passwords ENABLE ROW LEVEL SECURITY;

--
-- Name: postings; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.postings ENABLE ROW LEVEL SECURITY;

--
-- Name: projects; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.projects ENABLE ROW LEVEL SECURITY;

--
-- Name: proposals; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.proposals ENABLE ROW LEVEL SECURITY;

--
-- Name: receipts; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.receipts ENABLE ROW LEVEL SECURITY;

--
-- Name: rooms; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.rooms ENABLE ROW LEVEL SECURITY;

--
-- Name: seats; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.seats ENABLE ROW LEVEL SECURITY;

--
-- Name: invites servers; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY servers ON byheart.invites USING (byheart.is_server());


--
-- Name: seats servers; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY servers ON byheart.seats USING (byheart.is_server());


--
-- Name: meta shared; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY shared ON byheart.meta USING ((byheart.is_server() OR (byheart.acting_org() IS NOT NULL)));


--
-- Name: sign_in_attempts; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.sign_in_attempts ENABLE ROW LEVEL SECURITY;

--
-- Name: spaces; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.spaces ENABLE ROW LEVEL SECURITY;

--
-- Name: tags; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.tags ENABLE ROW LEVEL SECURITY;

--
-- Name: vault; Type: ROW SECURITY; Schema: byheart; Owner: keeper
--

ALTER TABLE byheart.vault ENABLE ROW LEVEL SECURITY;

--
-- Name: activity visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.activity USING ((( SELECT byheart.is_server() AS is_server) OR ((org = byheart.acting_org()) AND (owner = ANY (ARRAY[byheart.acting_member(), ''::text])))));


--
-- Name: attachments visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.attachments USING ((( SELECT byheart.is_server() AS is_server) OR ((org = byheart.acting_org()) AND (owner = ANY (ARRAY[byheart.acting_member(), ''::text])))));


--
-- Name: audit visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.audit USING ((( SELECT byheart.is_server() AS is_server) OR (org = byheart.acting_org())));


--
-- Name: changes visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.changes USING ((( SELECT byheart.is_server() AS is_server) OR ( SELECT true
   FROM byheart.memories
  WHERE (memories.seq = changes.memory))));


--
-- Name: checkouts visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.checkouts USING ((( SELECT byheart.is_server() AS is_server) OR ((org = byheart.acting_org()) AND (owner = ANY (ARRAY[byheart.acting_member(), ''::text])))));


--
-- Name: credentials visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.credentials USING ((( SELECT byheart.is_server() AS is_server) OR ((org = byheart.acting_org()) AND (owner = ANY (ARRAY[byheart.acting_member(), ''::text])))));


--
-- Name: entries visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.entries USING ((( SELECT byheart.is_server() AS is_server) OR (space IN ( SELECT byheart.visible_spaces() AS visible_spaces))));


--
-- Name: folder_files visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.folder_files USING ((( SELECT byheart.is_server() AS is_server) OR (space IN ( SELECT byheart.visible_spaces() AS visible_spaces))));


--
-- Name: folders visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.folders USING ((( SELECT byheart.is_server() AS is_server) OR (space IN ( SELECT byheart.visible_spaces() AS visible_spaces))));


--
-- Name: links visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.links USING ((( SELECT byheart.is_server() AS is_server) OR (( SELECT true
   FROM byheart.memories
  WHERE (memories.seq = links.source)) AND ( SELECT true
   FROM byheart.memories
  WHERE (memories.seq = links.target)))));


--
-- Name: members visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.members USING ((( SELECT byheart.is_server() AS is_server) OR (org = byheart.acting_org())));


--
-- Name: memories visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.memories USING ((( SELECT byheart.is_server() AS is_server) OR (space IN ( SELECT byheart.visible_spaces() AS visible_spaces))));


--
-- Name: oauth_clients visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.oauth_clients USING ((( SELECT byheart.is_server() AS is_server) OR (org = byheart.acting_org())));


--
-- Name: organisations visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.organisations USING ((( SELECT byheart.is_server() AS is_server) OR (org = byheart.acting_org())));


--
-- Name: passages visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.passages USING ((( SELECT byheart.is_server() AS is_server) OR (space IN ( SELECT byheart.visible_spaces() AS visible_spaces))));


--
-- Name: passwords visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.passwords USING ((( SELECT byheart.is_server() AS is_server) OR ((org = byheart.acting_org()) AND (owner = ANY (ARRAY[byheart.acting_member(), ''::text])))));


--
-- Name: postings visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.postings USING ((( SELECT byheart.is_server() AS is_server) OR (space IN ( SELECT byheart.visible_spaces() AS visible_spaces))));


--
-- Name: projects visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.projects USING ((( SELECT byheart.is_server() AS is_server) OR ((org = byheart.acting_org()) AND (owner = ANY (ARRAY[byheart.acting_member(), ''::text])))));


--
-- Name: proposals visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.proposals USING ((( SELECT byheart.is_server() AS is_server) OR ( SELECT true
   FROM byheart.memories
  WHERE (memories.seq = proposals.memory))));


--
-- Name: receipts visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.receipts USING ((( SELECT byheart.is_server() AS is_server) OR ((org = byheart.acting_org()) AND (owner = ANY (ARRAY[byheart.acting_member(), ''::text])))));


--
-- Name: rooms visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.rooms USING ((( SELECT byheart.is_server() AS is_server) OR (space IN ( SELECT byheart.visible_spaces() AS visible_spaces))));


--
-- Name: sign_in_attempts visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.sign_in_attempts USING ((( SELECT byheart.is_server() AS is_server) OR (org = byheart.acting_org())));


--
-- Name: spaces visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.spaces USING ((byheart.is_server() OR ((org = byheart.acting_org()) AND (owner = ANY (ARRAY[byheart.acting_member(), ''::text])) AND (scope <> 'room'::text)) OR (id IN ( SELECT byheart.seated_spaces() AS seated_spaces))));


--
-- Name: tags visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.tags USING ((( SELECT byheart.is_server() AS is_server) OR ( SELECT true
   FROM byheart.memories
  WHERE (memories.seq = tags.memory))));


--
-- Name: vault visible; Type: POLICY; Schema: byheart; Owner: keeper
--

CREATE POLICY visible ON byheart.vault USING ((( SELECT byheart.is_server() AS is_server) OR ((org = byheart.acting_org()) AND (owner = ANY (ARRAY[byheart.acting_member(), ''::text])))));


--
-- PostgreSQL database dump complete
--

\unrestrict ph0wMjlnx9zLopZ5pt8hLUk0oqXRulS6avVdLlaO8ECJl5j49SkFryvQqbpjUZw

