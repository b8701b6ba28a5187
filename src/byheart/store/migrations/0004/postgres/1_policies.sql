CREATE FUNCTION owns_machine() RETURNS boolean LANGUAGE sql STABLE
RETURN is_server() OR acting_org() = 'local' AND acting_member() = 'me';

CREATE POLICY own ON erased_ids USING ((SELECT owns_machine()));
CREATE POLICY own ON merged_ids USING ((SELECT owns_machine()));
CREATE POLICY own ON sync_state USING ((SELECT owns_machine()));
CREATE POLICY own ON sync_outbox USING ((SELECT owns_machine()));
CREATE POLICY own ON sync_documents USING ((SELECT owns_machine()));
CREATE POLICY own ON sync_waiting_links USING ((SELECT owns_machine()));
CREATE POLICY own ON sync_arrivals USING ((SELECT owns_machine()));
CREATE POLICY own ON sync_files USING ((SELECT owns_machine()));
