-- Searches of series, which storeengine/nodes/series.py explains. A key is a name, and a time in eight bytes.
-- Any replica answers. The last row has the outcome and, if the search stopped early, the last key that it saw.

-- Why the rows after a time can no longer be read, if they cannot.
CREATE FUNCTION series_refusal(r replica, deleted_version bigint, in_table bigint, after bigint) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN is_whole(r, lost_rows() | lost_log()) AND schema_is_newer(r.range_id, in_table, deleted_version - 1)
        THEN 'stale_schema'
        WHEN after >= 0 AND EXISTS (
            SELECT FROM stored_row
            WHERE range_id = r.range_id AND table_id = in_table AND key = '\x00'
                AND checked(stored_row, r.range_id, substring(value FROM 13) > int8send(after))
        ) THEN 'trimmed'
    END
$$;

-- It skips from series to series, so a long one costs no more than a short one. Rows past the mark count too.
CREATE FUNCTION firsts_after(
    incarnation uuid, in_range bigint, committed_epoch bigint, committed_position bigint, deleted_version bigint,
    in_table bigint, low bytea, high bytea, forwards bigint, max_series bigint, max_bytes bigint, after bigint
) RETURNS TABLE (outcome text, state bigint[], found_key bytea, found_version bigint, found_value bytea)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    r replica;
    refusal text;
    seen bytea;
    series bytea;
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT * INTO STRICT r FROM replica WHERE range_id = in_range;
    r.mark := mark_after(r, committed_epoch, committed_position);
    refusal := series_refusal(r, deleted_version, in_table, after);
    WHILE refusal IS NULL AND max_series > 0 AND max_bytes > 0 LOOP
        IF forwards = 1 THEN
            SELECT key INTO seen FROM stored_row
            WHERE range_id = in_range AND table_id = in_table AND key >= low AND key < high ORDER BY key LIMIT 1;
        ELSE
            SELECT key INTO seen FROM stored_row
            WHERE range_id = in_range AND table_id = in_table AND key >= low AND key < high ORDER BY key DESC LIMIT 1;
        END IF;
        EXIT WHEN seen IS NULL;
        series := substring(seen FOR length(seen) - 8);
        SELECT key, version, value INTO found_key, found_version, found_value FROM stored_row
        WHERE range_id = in_range AND table_id = in_table AND key > series || int8send(after)
            AND key < series || '\xff'::bytea AND checked(stored_row, in_range)
        ORDER BY key LIMIT 1;
        IF FOUND THEN
            RETURN NEXT;
            max_bytes := max_bytes - length(found_value);
        END IF;
        max_series := max_series - 1;
        IF forwards = 1 THEN
            low := series || '\xff'::bytea;
        ELSE
            high := series;
        END IF;
    END LOOP;
    RETURN QUERY SELECT coalesce(refusal, 'ok'), state_of(r), seen, NULL::bigint, NULL::bytea;
END $$;

-- Series have no index by time, which would cost every write. So this goes through the keys, `max_keys` at a time.
CREATE FUNCTION rows_between(
    incarnation uuid, in_range bigint, committed_epoch bigint, committed_position bigint, deleted_version bigint,
    in_table bigint, low bytea, high bytea, max_keys bigint, max_rows bigint, max_bytes bigint,
    after bigint, through bigint
) RETURNS TABLE (outcome text, state bigint[], found_key bytea, found_version bigint, found_value bytea)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    r replica;
    refusal text;
    reached bytea;
    is_wanted boolean;
    is_last boolean;
    earliest bytea := int8send(after + 1);
    latest bytea := int8send(through);
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT * INTO STRICT r FROM replica WHERE range_id = in_range;
    r.mark := mark_after(r, committed_epoch, committed_position);
    refusal := series_refusal(r, deleted_version, in_table, after);
    IF refusal IS NULL THEN
        FOR found_key, is_wanted, is_last IN
            SELECT * FROM (
                SELECT key, substring(key FROM length(key) - 7) BETWEEN earliest AND latest AS is_between,
                    row_number() OVER (ORDER BY key ROWS CURRENT ROW) = max_keys AS ends_look
                FROM stored_row WHERE range_id = in_range AND table_id = in_table AND key >= low AND key < high
                ORDER BY key LIMIT max_keys
            ) looked WHERE is_between OR ends_look ORDER BY key
        LOOP
            IF is_last THEN
                reached := found_key;
            END IF;
            SELECT version, value INTO found_version, found_value FROM stored_row
            WHERE range_id = in_range AND table_id = in_table AND key = found_key
                AND checked(stored_row, in_range, is_wanted AND version <= r.mark);
            CONTINUE WHEN NOT FOUND;
            RETURN NEXT;
            max_rows := max_rows - 1;
            max_bytes := max_bytes - length(found_value);
            IF max_rows <= 0 OR max_bytes <= 0 THEN
                reached := found_key;
                EXIT;
            END IF;
        END LOOP;
    END IF;
    RETURN QUERY SELECT coalesce(refusal, 'ok'), state_of(r), reached, NULL::bigint, NULL::bytea;
END $$;
