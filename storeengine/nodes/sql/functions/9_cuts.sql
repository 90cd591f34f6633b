-- On any replica: the start of a span as it was at a committed entry, if the log still reaches back to that.
-- The last row has the outcome.
CREATE FUNCTION read_at(
    incarnation uuid, in_range bigint, committed_epoch bigint, committed_position bigint,
    wanted_epoch bigint, wanted_position bigint, deleted_version bigint,
    in_table bigint, low bytea, high bytea, max_rows bigint, max_bytes bigint
) RETURNS TABLE (outcome text, state bigint[], found_key bytea, found_version bigint, found_value bytea)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    r replica;
    found_rows refcursor;
    sent_bytes bigint := 0;
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT * INTO STRICT r FROM replica WHERE range_id = in_range;
    r.mark := mark_after(r, committed_epoch, committed_position);
    -- The rows of a deleted table are cleared outside the log, which therefore cannot bring them back.
    IF is_whole(r, lost_rows() | lost_log()) AND schema_is_newer(in_range, in_table, deleted_version - 1) THEN
        outcome := 'stale_schema';
    ELSIF wanted_position < r.base_position THEN
        outcome := 'trimmed';
    ELSIF NOT holds(r, wanted_epoch, wanted_position) THEN
        outcome := 'mismatch';
    ELSE
        OPEN found_rows FOR
            SELECT key, version, value FROM rows_at(in_range, in_table, low, high, wanted_position) ORDER BY key;
        FOR n IN 1 .. max_rows LOOP
            FETCH found_rows INTO found_key, found_version, found_value;
            EXIT WHEN NOT FOUND;
            RETURN NEXT;
            sent_bytes := sent_bytes + length(found_value);
            EXIT WHEN sent_bytes >= max_bytes;
        END LOOP;
        CLOSE found_rows;
        outcome := 'ok';
    END IF;
    state := state_of(r);
    found_key := NULL;
    found_value := NULL;
    RETURN NEXT;
END $$;

-- On any replica: a span as it was at a position, or as near to that as the base and the mark allow.
-- The last row has the outcome.
CREATE FUNCTION read_back(
    incarnation uuid, in_range bigint, committed_epoch bigint, committed_position bigint,
    wanted_position bigint, schema_table bigint, schema_version bigint,
    in_table bigint, low bytea, high bytea, forwards bigint, max_rows bigint, max_bytes bigint
) RETURNS TABLE (outcome text, state bigint[], found_key bytea, found_version bigint, found_value bytea)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    r replica;
    visible bigint;
    found_rows refcursor;
    sent_bytes bigint := 0;
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT * INTO STRICT r FROM replica WHERE range_id = in_range;
    r.mark := mark_after(r, committed_epoch, committed_position);
    visible := greatest(r.base_position, least(r.mark, wanted_position));
    IF is_whole(r, lost_rows() | lost_log()) AND schema_is_newer(in_range, schema_table, schema_version) THEN
        outcome := 'stale_schema';
    ELSE
        IF forwards = 1 THEN
            OPEN found_rows FOR SELECT * FROM rows_at(in_range, in_table, low, high, visible) ORDER BY key;
        ELSE
            OPEN found_rows FOR SELECT * FROM rows_at(in_range, in_table, low, high, visible) ORDER BY key DESC;
        END IF;
        FOR n IN 1 .. max_rows LOOP
            FETCH found_rows INTO found_key, found_version, found_value;
            EXIT WHEN NOT FOUND;
            RETURN NEXT;
            sent_bytes := sent_bytes + length(found_value);
            EXIT WHEN sent_bytes >= max_bytes;
        END LOOP;
        CLOSE found_rows;
        outcome := 'ok';
    END IF;
    state := state_of(r);
    found_key := NULL;
    found_value := NULL;
    RETURN NEXT;
END $$;
