-- Scripts in this folder run on PostgreSQL alone, after the shared ones.

CREATE FUNCTION unit_vector(bytes bytea) RETURNS halfvec
LANGUAGE plpgsql IMMUTABLE STRICT SET search_path FROM CURRENT AS $$
BEGIN
    IF bytes = '' THEN
        RETURN NULL;
    END IF;
    RETURN l2_normalize(ARRAY(
        SELECT (get_byte(bytes, n) # 128) - 128 FROM generate_series(0, length(bytes) - 1) AS n
    )::vector)::halfvec;
END $$;

-- It has no width, since the model can change, and no index: one graph for all would starve
-- small organisations. A search compares every vector of its own spaces.
ALTER TABLE passages ADD embedding halfvec GENERATED ALWAYS AS (unit_vector(vector)) STORED;
ALTER TABLE passages ALTER embedding SET STORAGE MAIN;
