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
        RETURN QUERY SELECT outcome, state, *
        FROM page_at(in_range, in_table, low, high, wanted_position, 1, max_rows, max_bytes);
        outcome := 'ok';
    END IF;
    state := state_of(r);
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
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT * INTO STRICT r FROM replica WHERE range_id = in_range;
    r.mark := mark_after(r, committed_epoch, committed_position);
    visible := greatest(r.base_position, least(r.mark, wanted_position));
    IF is_whole(r, lost_rows() | lost_log()) AND schema_is_newer(in_range, schema_table, schema_version) THEN
        outcome := 'stale_schema';
    ELSE
        RETURN QUERY SELECT outcome, state, *
        FROM page_at(in_range, in_table, low, high, visible, forwards, max_rows, max_bytes);
        outcome := 'ok';
    END IF;
    state := state_of(r);
    RETURN NEXT;
END $$;

-- On any replica: the keys from `low` on under which two tables differ, among about `max_rows` rows of each.
-- The last row has the outcome, and the key to go on from. Nothing else may be writing to either table.
CREATE FUNCTION differences(
    incarnation uuid, in_range bigint, committed_epoch bigint, committed_position bigint,
    one_table bigint, other_table bigint, low bytea, high bytea, max_rows bigint
) RETURNS TABLE (outcome text, state bigint[], found_key bytea) LANGUAGE plpgsql STABLE AS $$
DECLARE
    r replica;
    rest bytea;
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT * INTO STRICT r FROM replica WHERE range_id = in_range;
    r.mark := mark_after(r, committed_epoch, committed_position);
    PERFORM is_whole(r, lost_rows());
    SELECT beyond.key INTO rest FROM table_total total, LATERAL (
        SELECT key FROM stored_row WHERE range_id = in_range AND table_id = total.table_id AND key >= low
        ORDER BY key OFFSET max_rows LIMIT 1
    ) beyond
    WHERE total.range_id = in_range AND total.table_id IN (one_table, other_table) AND total.row_count > max_rows
    ORDER BY beyond.key LIMIT 1;
    high := coalesce(rest, high);
    -- A damaged row differs too, and is found out when it is read.
    RETURN QUERY SELECT NULL::text, NULL::bigint[], key FROM (
        SELECT key, value FROM stored_row
        WHERE range_id = in_range AND table_id = one_table AND key >= low AND key < high
    ) one FULL JOIN (
        SELECT key, value FROM stored_row
        WHERE range_id = in_range AND table_id = other_table AND key >= low AND key < high
    ) other USING (key)
    WHERE one.value IS DISTINCT FROM other.value;
    RETURN QUERY SELECT 'ok', state_of(r), rest;
END $$;
