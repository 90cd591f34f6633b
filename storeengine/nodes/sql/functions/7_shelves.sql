-- What the duties of leaderless tables ask: totals, Merkle trees, and the removal of rows.

CREATE FUNCTION summarize(incarnation uuid, table_ids bigint[]) RETURNS SETOF shelf LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM check_incarnation(incarnation);
    RETURN QUERY SELECT * FROM shelf WHERE table_id = ANY (table_ids) AND row_count > 0;
END $$;

-- The children of some branches of a tree. Only leaves are stored, and a child spans `width` of them.
CREATE FUNCTION branch_digests(
    incarnation uuid, in_table bigint, in_range bigint, parents bigint[], fanout bigint, width bigint
) RETURNS TABLE (child bigint, child_digest bigint) LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM check_incarnation(incarnation);
    RETURN QUERY SELECT children.* FROM unnest(parents) parent, LATERAL (
        SELECT leaf / width, bit_xor(digest) FROM shelf_leaf
        WHERE table_id = in_table AND range_id = in_range
            AND leaf >= parent * fanout * width AND leaf < (parent + 1) * fanout * width
        GROUP BY 1 HAVING bit_xor(digest) <> 0
    ) children;
END $$;

CREATE FUNCTION row_digests(incarnation uuid, in_table bigint, in_range bigint, leaves bigint[])
RETURNS TABLE (row_key bytea, row_digest bigint) LANGUAGE plpgsql STABLE AS $$
DECLARE
    one bigint;
BEGIN
    PERFORM check_incarnation(incarnation);
    FOREACH one IN ARRAY leaves LOOP
        -- Sorting by leaf rules out the primary key, which would read the whole shelf for each leaf.
        RETURN QUERY SELECT key, digest FROM versioned_row
        WHERE (leaf, table_id, range_id) >= (one, in_table, in_range)
            AND (leaf, table_id, range_id) <= (one, in_table, in_range)
        ORDER BY leaf, table_id, range_id;
    END LOOP;
END $$;

-- The rows of some keys, in their order, up to a size. The figure counts the keys that were looked up.
CREATE FUNCTION pick_rows(incarnation uuid, in_table bigint, in_range bigint, keys bytea[], bytes_left bigint)
RETURNS SETOF row_reply LANGUAGE plpgsql STABLE AS $$
DECLARE
    r versioned_row;
    looked_up integer := 0;
BEGIN
    PERFORM check_incarnation(incarnation);
    WHILE looked_up < cardinality(keys) AND bytes_left > 0 LOOP
        looked_up := looked_up + 1;
        SELECT * INTO r FROM versioned_row
        WHERE table_id = in_table AND range_id = in_range AND key = keys[looked_up] AND checked(versioned_row, in_range);
        IF FOUND THEN
            RETURN NEXT row_shown(r);
            bytes_left := bytes_left - bytes_in(r.versions);
        END IF;
    END LOOP;
    RETURN NEXT call_ended('ok', looked_up);
END $$;

-- One pass of reaping. It writes, so that all that it saw is on disk. A null key ends the reply.
CREATE FUNCTION witness(incarnation uuid, in_table bigint, in_range bigint, keys bytea[])
RETURNS TABLE (row_key bytea, row_digest bigint, row_stamp bigint, era text) LANGUAGE plpgsql AS $$
DECLARE
    one bytea;
BEGIN
    PERFORM lock_shelves(incarnation, ARRAY[in_range]);
    FOREACH one IN ARRAY keys LOOP
        RETURN QUERY SELECT key, CASE WHEN is_tombstone THEN digest END, stamp, NULL FROM versioned_row
        WHERE table_id = in_table AND range_id = in_range AND key = one AND checked(versioned_row, in_range);
    END LOOP;
    INSERT INTO life DEFAULT VALUES ON CONFLICT DO NOTHING;
    INSERT INTO shelf_history AS held VALUES (in_table, in_range)
    ON CONFLICT (table_id, range_id) DO UPDATE SET passes = held.passes + 1
    RETURNING concat_ws('/', (SELECT id FROM life), removals) INTO era;
    RETURN NEXT;
END $$;

-- Remove delivered hints or reaped tombstones, each only if it was not written since it was read.
CREATE FUNCTION remove_rows(
    incarnation uuid, in_table bigint, in_range bigint, deadline_ms bigint, keys bytea[], stamps bigint[]
) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    was versioned_row;
    removed integer := 0;
BEGIN
    PERFORM lock_shelves(incarnation, ARRAY[in_range]);
    IF verdict_on(in_table, in_range, deadline_ms) <> 'ok' THEN
        RETURN 0;
    END IF;
    FOR i IN 1 .. cardinality(keys) LOOP
        DELETE FROM versioned_row
        WHERE table_id = in_table AND range_id = in_range AND key = keys[i] AND stamp = stamps[i]
            AND checked(versioned_row, in_range)
        RETURNING * INTO was;
        IF FOUND THEN
            PERFORM account_for(was, NULL);
            DELETE FROM shelf_leaf
            WHERE table_id = in_table AND range_id = in_range AND leaf = was.leaf AND digest = 0;
            removed := removed + 1;
        END IF;
    END LOOP;
    INSERT INTO shelf_history AS held VALUES (in_table, in_range, removed)
    ON CONFLICT (table_id, range_id) DO UPDATE SET removals = held.removals + removed;
    RETURN removed;
END $$;

-- Remove some rows of a table whose deletion is committed in any range here.
-- Returns the rows removed, or null when there is nothing left to clear.
CREATE FUNCTION purge_shelf(incarnation uuid, deleted_version bigint, max_rows bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    dead shelf;
    removed bigint;
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT * INTO dead FROM shelf WHERE table_id = (
        SELECT held.table_id FROM (SELECT DISTINCT table_id FROM shelf) held, replica, LATERAL (
            SELECT FROM stored_row
            WHERE range_id = replica.range_id AND table_id = 0 AND key = int8send(held.table_id)
                AND value = int8send(deleted_version) AND version <= replica.mark AND is_sound(stored_row)
            LIMIT 1
        ) deletion LIMIT 1
    ) LIMIT 1;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    PERFORM lock_shelves(incarnation, ARRAY[dead.range_id]);
    INSERT INTO purged_table VALUES (dead.table_id) ON CONFLICT DO NOTHING;
    DELETE FROM versioned_row WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM versioned_row WHERE table_id = dead.table_id AND range_id = dead.range_id LIMIT max_rows
    ));
    GET DIAGNOSTICS removed = ROW_COUNT;
    IF removed < max_rows THEN
        DELETE FROM shelf WHERE table_id = dead.table_id AND range_id = dead.range_id;
        DELETE FROM shelf_leaf WHERE table_id = dead.table_id AND range_id = dead.range_id;
        DELETE FROM shelf_history WHERE table_id = dead.table_id AND range_id = dead.range_id;
    END IF;
    RETURN removed;
END $$;

CREATE FUNCTION forget_purged(incarnation uuid, table_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM check_incarnation(incarnation);
    DELETE FROM purged_table WHERE table_id = ANY (table_ids);
END $$;
