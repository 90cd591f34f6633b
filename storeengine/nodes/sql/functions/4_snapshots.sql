-- A snapshot is the leader's rows, copied in pieces while writes go on, and its log from before the first
-- piece to after the last. Replaying that log over the pieces gives the exact state at its last entry.

-- On the leader: the rows past (table, key). The first row has the outcome.
CREATE FUNCTION dump_rows(
    incarnation uuid, in_range bigint, in_epoch bigint, after_table bigint, after_key bytea,
    max_rows bigint, max_bytes bigint
) RETURNS TABLE (outcome text, table_id bigint, version bigint, key bytea, value bytea, checksum bigint)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    sent_bytes bigint := 0;
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT CASE WHEN leads_epoch(replica, in_epoch) THEN 'ok' ELSE 'not_leader' END INTO STRICT outcome
    FROM replica WHERE range_id = in_range;
    RETURN NEXT;
    IF outcome <> 'ok' THEN
        RETURN;
    END IF;
    PERFORM is_whole(replica, lost_rows()) FROM replica WHERE range_id = in_range;
    -- A copy of a replica that lacks rows would outvote the one that has them.
    IF after_table = -9223372036854775808 THEN
        PERFORM found_damage(in_range, bad_copy()) FROM miscounts(in_range);
    END IF;
    FOR table_id, version, key, value, checksum IN
        SELECT s.table_id, s.version, s.key, s.value, s.checksum FROM stored_row s
        WHERE s.range_id = in_range AND (s.range_id, s.table_id, s.key) > (in_range, after_table, after_key)
            AND checked(s, in_range)
        ORDER BY s.table_id, s.key LIMIT max_rows
    LOOP
        RETURN NEXT;
        sent_bytes := sent_bytes + length(value);
        EXIT WHEN sent_bytes >= max_bytes;
    END LOOP;
END $$;

-- About how many bytes a snapshot of each range would carry: its log, and its rows with their keys.
-- The totals count items alone, so a sample of each table's rows says what a row adds to its item.
CREATE FUNCTION snapshot_sizes(incarnation uuid) RETURNS TABLE (of_range bigint, total_bytes bigint)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM check_incarnation(incarnation);
    RETURN QUERY SELECT range_id, coalesce(sum(part), 0)::bigint FROM (
        SELECT range_id, coalesce(length(old_value), 0) + coalesce(length(value), 0) AS part FROM log
        UNION ALL
        SELECT t.range_id, t.size_bytes + t.row_count * (
            SELECT avg(length(key) + length(value) - size_of(value)) FROM (
                SELECT key, value FROM stored_row s
                WHERE s.range_id = t.range_id AND s.table_id = t.table_id ORDER BY key LIMIT 50
            ) sample
        ) FROM table_total t
    ) parts RIGHT JOIN replica USING (range_id) GROUP BY range_id;
END $$;

CREATE FUNCTION drop_staged(snapshot_ids bigint[]) RETURNS void LANGUAGE sql AS $$
    DELETE FROM staged_snapshot WHERE snapshot_id = ANY (snapshot_ids);
    DELETE FROM staged_row WHERE snapshot_id = ANY (snapshot_ids);
    DELETE FROM staged_log WHERE snapshot_id = ANY (snapshot_ids);
$$;

-- Drop the snapshots whose senders have fallen silent. Returns their number.
CREATE FUNCTION sweep_staged(incarnation uuid) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    abandoned bigint[];
BEGIN
    PERFORM check_incarnation(incarnation);
    abandoned := ARRAY(
        SELECT snapshot_id FROM staged_snapshot WHERE touched_at < now() - interval '10 min' FOR UPDATE SKIP LOCKED
    );
    PERFORM drop_staged(abandoned);
    RETURN cardinality(abandoned);
END $$;

CREATE FUNCTION stage(
    incarnation uuid, in_range bigint, snapshot bigint,
    row_tables bigint[], row_versions bigint[], row_keys bytea[], row_values bytea[], row_checksums bigint[],
    epochs bigint[], positions bigint[], ordinals bigint[], table_ids bigint[], old_versions bigint[],
    keys bytea[], old_values bytea[], new_values bytea[], checksums bigint[]
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM sweep_staged(incarnation);
    INSERT INTO staged_snapshot VALUES (snapshot, now()) ON CONFLICT (snapshot_id) DO UPDATE SET touched_at = now();
    INSERT INTO staged_row
    SELECT snapshot, in_range, * FROM unnest(row_tables, row_versions, row_keys, row_values, row_checksums)
    ON CONFLICT DO NOTHING;
    INSERT INTO staged_log
    SELECT snapshot, in_range, *
    FROM unnest(epochs, positions, ordinals, table_ids, old_versions, keys, old_values, new_values, checksums)
    ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION sound_staged_count(snapshot bigint) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT (
        SELECT count(*) FROM staged_row
        WHERE snapshot_id = snapshot AND checksum = row_checksum(range_id, table_id, version, key, value)
    ) + (
        SELECT count(*) FROM staged_log WHERE snapshot_id = snapshot AND checksum = change_checksum(
            range_id, epoch, at_position, ordinal, table_id, old_version, key, old_value, value
        )
    )
$$;

-- Replace the replica with a staged snapshot. Its log starts after `base`, which is committed.
-- This is also how a damaged replica is repaired. It then keeps the entries that it has taken since the last.
CREATE FUNCTION install(
    incarnation uuid, in_range bigint, in_epoch bigint, snapshot bigint, staged_count bigint,
    new_base_epoch bigint, new_base_position bigint, new_last_epoch bigint, new_last_position bigint
) RETURNS TABLE (outcome text, state bigint[]) LANGUAGE plpgsql AS $$
DECLARE
    r replica;
    is_ahead boolean;
BEGIN
    PERFORM lock_ranges(incarnation, ARRAY[in_range]);
    -- Keeps a sweep from taking the rows between counting and using them.
    PERFORM FROM staged_snapshot WHERE snapshot_id = snapshot FOR UPDATE;
    SELECT * INTO STRICT r FROM replica WHERE range_id = in_range;
    -- Asked so that the log, which may be what is damaged, is not read.
    is_ahead := r.last_epoch >= new_last_epoch AND r.last_position >= new_last_position;
    IF is_fenced(r, in_epoch) THEN
        outcome := 'fenced';
    ELSIF is_ahead AND r.harm & (bad_copy() | lost_rows() | lost_log()) = 0 THEN
        -- It may hold later entries too, which a late snapshot must not take away.
        outcome := 'ok';
    ELSIF staged_count <> sound_staged_count(snapshot) OR (is_ahead AND r.base_position > new_last_position) THEN
        outcome := 'incomplete';
    ELSE
        outcome := 'ok';
        DELETE FROM log WHERE range_id = in_range AND at_position <= new_last_position;
        IF is_ahead THEN
            new_last_position := r.last_position;
        ELSE
            DELETE FROM log WHERE range_id = in_range;
        END IF;
        INSERT INTO log
        SELECT range_id, epoch, at_position, ordinal, table_id, old_version, key, old_value, value, checksum
        FROM staged_log WHERE snapshot_id = snapshot;

        DELETE FROM stored_row WHERE range_id = in_range;
        INSERT INTO stored_row
        SELECT * FROM (
            SELECT DISTINCT ON (table_id, key) * FROM (
                SELECT range_id, table_id, version, key, value, checksum FROM staged_row WHERE snapshot_id = snapshot
                UNION ALL
                SELECT range_id, table_id, at_position, key, value,
                    row_checksum(range_id, table_id, at_position, key, value)
                FROM log WHERE range_id = in_range AND checked(log, in_range, key IS NOT NULL)
            ) images
            ORDER BY table_id, key, version DESC
        ) latest
        WHERE value IS NOT NULL;

        PERFORM recount_range(in_range);

        UPDATE replica
        SET promised = in_epoch, leads = false, last_epoch = new_last_epoch, last_position = new_last_position,
            mark = greatest(mark, new_base_position), base_epoch = new_base_epoch, base_position = new_base_position,
            -- Bad pages are still there, and whatever is on them goes when they are salvaged.
            harm = CASE WHEN harm & bad_page() = 0 THEN harm & bad_versions() ELSE harm END
        WHERE range_id = in_range
        RETURNING * INTO r;
    END IF;
    PERFORM drop_staged(ARRAY[snapshot]);
    state := state_of(r);
    RETURN NEXT;
END $$;
