-- Reading rows, and clearing those of deleted tables.

CREATE FUNCTION probe(incarnation uuid) RETURNS TABLE (of_range bigint, state bigint[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM check_incarnation(incarnation);
    RETURN QUERY SELECT range_id, state_of(replica) FROM replica;
END $$;

-- A span as it was at a position has the rows that were not written since, and the old images of the rest.
CREATE FUNCTION unchanged_rows(in_range bigint, in_table bigint, low bytea, high bytea, visible bigint)
RETURNS TABLE (key bytea, version bigint, value bytea) LANGUAGE sql STABLE AS $$
    SELECT key, version, value FROM stored_row
    WHERE range_id = in_range AND table_id = in_table AND key >= low AND key < high
        AND checked(stored_row, in_range, version <= visible)
$$;

CREATE FUNCTION old_images(in_range bigint, in_table bigint, low bytea, high bytea, visible bigint)
RETURNS TABLE (key bytea, version bigint, value bytea) LANGUAGE sql STABLE AS $$
    SELECT key, old_version, old_value FROM log
    WHERE range_id = in_range AND at_position > visible AND checked(
        log, in_range, table_id = in_table AND key >= low AND key < high AND old_version BETWEEN 1 AND visible
    )
$$;

-- The first of those rows, from either end, until one of the limits is reached. Without the inner limit, the
-- planner may choose to read and sort the whole span.
CREATE FUNCTION page_at(
    in_range bigint, in_table bigint, low bytea, high bytea, visible bigint,
    forwards bigint, max_rows bigint, max_bytes bigint
) RETURNS TABLE (row_key bytea, row_version bigint, row_value bytea) LANGUAGE plpgsql STABLE AS $$
DECLARE
    found_rows refcursor;
BEGIN
    IF forwards = 1 THEN
        OPEN found_rows FOR
            (SELECT * FROM unchanged_rows(in_range, in_table, low, high, visible) ORDER BY key LIMIT max_rows)
            UNION ALL SELECT * FROM old_images(in_range, in_table, low, high, visible) ORDER BY key;
    ELSE
        OPEN found_rows FOR
            (SELECT * FROM unchanged_rows(in_range, in_table, low, high, visible) ORDER BY key DESC LIMIT max_rows)
            UNION ALL SELECT * FROM old_images(in_range, in_table, low, high, visible) ORDER BY key DESC;
    END IF;
    FOR n IN 1 .. max_rows LOOP
        FETCH found_rows INTO row_key, row_version, row_value;
        EXIT WHEN NOT FOUND;
        RETURN NEXT;
        max_bytes := max_bytes - length(row_value);
        EXIT WHEN max_bytes <= 0;
    END LOOP;
    CLOSE found_rows;
END $$;

-- With an epoch: the latest state, if this replica leads that epoch. Without: the state at the mark.
-- Replies with each span's rows, then the outcome. A span without `high` is the one row at `low`.
CREATE FUNCTION read(
    incarnation uuid,
    range_ids bigint[], epochs bigint[], committed_epochs bigint[], committed_positions bigint[],
    schema_tables bigint[], schema_versions bigint[], ends bigint[],
    table_ids bigint[], lows bytea[], highs bytea[], forwards bigint[], max_rows bigint[], max_bytes bigint[]
) RETURNS TABLE (
    outcome text, state bigint[], span integer, found_key bytea, found_version bigint, found_value bytea
) LANGUAGE plpgsql STABLE AS $$
DECLARE
    r replica;
    first_span integer;
    visible bigint;
BEGIN
    PERFORM check_incarnation(incarnation);
    FOR i IN 1 .. cardinality(range_ids) LOOP
        first_span := coalesce(ends[i - 1], 0) + 1;
        SELECT * INTO STRICT r FROM replica WHERE range_id = range_ids[i];
        r.mark := mark_after(r, committed_epochs[i], committed_positions[i]);
        IF epochs[i] IS NOT NULL AND NOT leads_epoch(r, epochs[i]) THEN
            outcome := 'not_leader';
        ELSIF ends[i] < first_span AND schema_tables[i] = 0 THEN
            outcome := 'ok';
        ELSIF is_whole(r, lost_rows() | lost_log())
            AND schema_is_newer(r.range_id, schema_tables[i], schema_versions[i])
        THEN
            outcome := 'stale_schema';
        ELSE
            outcome := NULL;
            state := NULL;
            visible := CASE WHEN epochs[i] IS NULL THEN r.mark ELSE r.last_position END;
            FOR s IN first_span .. ends[i] LOOP
                span := s - first_span;
                IF highs[s] IS NULL AND visible = r.last_position THEN
                    SELECT key, version, value INTO found_key, found_version, found_value FROM stored_row
                    WHERE range_id = r.range_id AND table_id = table_ids[s] AND key = lows[s]
                        AND checked(stored_row, r.range_id);
                    IF FOUND THEN
                        RETURN NEXT;
                    END IF;
                    CONTINUE;
                END IF;
                RETURN QUERY SELECT outcome, state, span, * FROM page_at(
                    r.range_id, table_ids[s], lows[s], coalesce(highs[s], lows[s] || '\x00'::bytea), visible,
                    forwards[s], max_rows[s], max_bytes[s]
                );
            END LOOP;
            outcome := 'ok';
        END IF;
        state := state_of(r);
        found_key := NULL;
        found_value := NULL;
        RETURN NEXT;
    END LOOP;
END $$;

CREATE FUNCTION totals(incarnation uuid, of_table bigint)
RETURNS TABLE (of_range bigint, total_rows bigint, total_bytes bigint)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM check_incarnation(incarnation);
    RETURN QUERY SELECT range_id, row_count, size_bytes FROM table_total WHERE table_id = of_table;
END $$;

-- The size of some tables' rows between two keys. The totals show most ranges to be too small to matter.
CREATE FUNCTION measure(
    incarnation uuid, in_range bigint, table_ids bigint[], low bytea, high bytea, floor_bytes bigint
) RETURNS TABLE (outcome text, state bigint[], measured bigint) LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT 'ok', state_of(replica) INTO STRICT outcome, state FROM replica WHERE range_id = in_range;
    IF floor_bytes <= (
        SELECT sum(size_bytes) FROM table_total WHERE range_id = in_range AND table_id = ANY (table_ids)
    ) THEN
        SELECT coalesce(sum(size_of(value)), 0) INTO measured FROM stored_row
        WHERE range_id = in_range AND table_id = ANY (table_ids) AND key >= low AND key < high;
    END IF;
    RETURN NEXT;
END $$;

-- Remove some rows of deleted tables, indexes and streams, outside the log. That is safe once the deletion is under
-- the mark: nothing before it can be undone, and every request for the table is refused.
-- Returns the rows removed, or null when there is nothing left to clear.
CREATE FUNCTION purge(incarnation uuid, deleted_version bigint, max_rows bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    dead_tables bigint[];
    dead_ranges bigint[];
    removed bigint;
    room bigint := max_rows;
BEGIN
    PERFORM check_incarnation(incarnation);
    -- Small ones share a commit, but not so many that writers would feel the locks.
    SELECT array_agg(table_id), array_agg(range_id) INTO dead_tables, dead_ranges FROM (
        SELECT total.table_id, total.range_id
        FROM table_total total, LATERAL (
            SELECT FROM stored_row JOIN replica USING (range_id)
            WHERE range_id = total.range_id AND table_id = 0 AND key = int8send(total.table_id)
                AND value = int8send(deleted_version) AND version <= replica.mark AND is_sound(stored_row)
            LIMIT 1
        ) deletion
        LIMIT 200
    ) dead;
    IF dead_tables IS NULL THEN
        RETURN NULL;
    END IF;
    PERFORM lock_ranges(incarnation, dead_ranges);
    FOR i IN 1 .. cardinality(dead_tables) LOOP
        DELETE FROM stored_row WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM stored_row WHERE range_id = dead_ranges[i] AND table_id = dead_tables[i] LIMIT room
        ));
        GET DIAGNOSTICS removed = ROW_COUNT;
        room := room - removed;
        EXIT WHEN room = 0;
        DELETE FROM table_total WHERE table_id = dead_tables[i] AND range_id = dead_ranges[i];
    END LOOP;
    RETURN max_rows - room;
END $$;

-- The tables, queues and backups that still have rows here, or intents that may become rows.
CREATE FUNCTION owners(incarnation uuid, owner_mask bigint) RETURNS SETOF bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM check_incarnation(incarnation);
    RETURN QUERY SELECT DISTINCT table_id & owner_mask FROM (
        SELECT table_id FROM table_total
        UNION ALL SELECT table_id FROM shelf
        UNION ALL SELECT number_in(substring(key FOR 8))
        FROM replica JOIN stored_row USING (range_id) WHERE table_id = -1
    ) held;
END $$;
