-- The replicated log. Batched calls arrive as parallel arrays, and each call has an outcome of its own.
-- A call's steps or changes are a run of the second group of arrays, ending at its index in `ends`.

-- On the leader: add one entry, if every row is at the version that its step expects.
-- Replies with the rows as they were and the checksums of their changes, then the outcome. Action 0 only checks
-- a row, 1 writes it, and 2 writes it under a key that starts with the entry's position. Actions 3 and 4 add a row
-- to a series (storeengine/nodes/series.py), and reply with its time in place of a version.
CREATE FUNCTION append(
    incarnation uuid,
    range_ids bigint[], epochs bigint[], schema_tables bigint[], schema_versions bigint[], ends bigint[],
    table_ids bigint[], keys bytea[], expected bigint[], actions bigint[], new_values bytea[]
) RETURNS TABLE (outcome text, state bigint[], found_version bigint, found_value bytea, made_checksum bigint)
LANGUAGE plpgsql AS $$
DECLARE
    r replica;
    first_step integer;
    change log;
    entry log[];
    conflict boolean;
    series bytea;
    -- The entry's own rows are not stored yet. These are their series and times, newest first.
    own_series bytea[];
    own_times bigint[];
    applied boolean;
    replicas replica[] := lock_replicas(incarnation, range_ids);
    unlogged log[] := '{}';
BEGIN
    FOR i IN 1 .. cardinality(range_ids) LOOP
        first_step := coalesce(ends[i - 1], 0) + 1;
        r := replicas[range_ids[i]];
        IF NOT leads_epoch(r, epochs[i]) THEN
            outcome := 'not_leader';
        ELSIF is_whole(r, lost_rows() | lost_log())
            AND schema_is_newer(r.range_id, schema_tables[i], schema_versions[i])
        THEN
            outcome := 'stale_schema';
        ELSE
            outcome := NULL;
            state := NULL;
            conflict := false;
            entry := '{}';
            own_series := NULL;
            own_times := NULL;
            FOR s IN first_step .. ends[i] LOOP
                IF actions[s] = 2 THEN
                    keys[s] := int8send(r.last_position + 1) || keys[s];
                ELSIF actions[s] > 2 THEN
                    found_version := 0;
                    IF actions[s] = 3 OR found_value IS DISTINCT FROM new_values[s - 1] THEN
                        found_value := new_values[s] || CASE WHEN actions[s] = 4 THEN coalesce(found_value, '') ELSE '' END;
                        series := substring(keys[s] FOR length(keys[s]) - 10);
                        found_version := own_times[array_position(own_series, series)] + 1;
                        SELECT greatest(found_version, number_in(substring(keys[s] FROM length(series) + 1 FOR 8)), (
                            SELECT number_in(substring(key FROM length(series) + 1)) + 1 FROM stored_row
                            WHERE range_id = r.range_id AND table_id = table_ids[s]
                                AND key > series AND key < series || '\xff'::bytea
                            ORDER BY key DESC LIMIT 1
                        ), (
                            SELECT number_in(substring(value FROM 5 FOR 8)) + 1 FROM stored_row
                            WHERE range_id = r.range_id AND table_id = table_ids[s] AND key = '\x00'
                                AND checked(stored_row, r.range_id)
                        )) INTO found_version;
                        own_series := array_prepend(series, own_series);
                        own_times := array_prepend(found_version, own_times);
                        change := ROW(
                            r.range_id, epochs[i], r.last_position + 1, cardinality(entry), table_ids[s], 0,
                            series || int8send(found_version), NULL, int4send(length(found_value)) || found_value, 0
                        )::log;
                        made_checksum := checksum_of(change);
                        change.checksum := made_checksum;
                        entry := entry || change;
                    END IF;
                    found_value := NULL;
                    RETURN NEXT;
                    CONTINUE;
                END IF;
                SELECT version, value INTO found_version, found_value FROM stored_row
                WHERE range_id = r.range_id AND table_id = table_ids[s] AND key = keys[s]
                    AND checked(stored_row, r.range_id);
                found_version := coalesce(found_version, 0);
                conflict := conflict OR coalesce(expected[s] <> found_version, false);
                made_checksum := NULL;
                IF actions[s] <> 0 THEN
                    change := ROW(
                        r.range_id, epochs[i], r.last_position + 1, cardinality(entry),
                        table_ids[s], found_version, keys[s], found_value, new_values[s], 0
                    )::log;
                    made_checksum := checksum_of(change);
                    change.checksum := made_checksum;
                    entry := entry || change;
                END IF;
                RETURN NEXT;
            END LOOP;
            IF conflict THEN
                outcome := 'conflict';
            ELSE
                outcome := 'ok';
                r.last_position := r.last_position + 1;
                FOREACH change IN ARRAY entry LOOP
                    applied := set_row(
                        r.range_id, change.table_id, change.key, change.old_value, change.value, r.last_position
                    );
                    unlogged := unlogged || change;
                END LOOP;
                replicas[r.range_id] := r;
            END IF;
        END IF;
        state := state_of(r);
        found_value := NULL;
        RETURN NEXT;
    END LOOP;
    unlogged := write_log(unlogged);
    applied := save_replicas(replicas);
END $$;

CREATE FUNCTION undo_from(r replica, first_undone bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    change log;
BEGIN
    IF first_undone <= r.mark THEN
        RAISE EXCEPTION 'range % was asked to undo committed entry %', r.range_id, first_undone;
    END IF;
    PERFORM is_whole(r, lost_log());
    FOR change IN
        SELECT * FROM log
        WHERE range_id = r.range_id AND at_position >= first_undone AND checked(log, r.range_id, key IS NOT NULL)
        ORDER BY at_position DESC
    LOOP
        PERFORM set_row(
            r.range_id, change.table_id, change.key, change.value, change.old_value, change.old_version
        );
    END LOOP;
    DELETE FROM log WHERE range_id = r.range_id AND at_position >= first_undone;
END $$;

-- On a follower: take entries from the leader of an epoch, and an offer of a commit mark.
CREATE FUNCTION accept(
    incarnation uuid,
    range_ids bigint[], epochs bigint[], previous_epochs bigint[], previous_positions bigint[],
    committed_epochs bigint[], committed_positions bigint[], ends bigint[],
    entry_epochs bigint[], positions bigint[], ordinals bigint[], table_ids bigint[], old_versions bigint[],
    keys bytea[], old_values bytea[], new_values bytea[], checksums bigint[]
) RETURNS TABLE (outcome text, state bigint[]) LANGUAGE plpgsql AS $$
DECLARE
    r replica;
    change log;
    is_new boolean;
    applied boolean;
    replicas replica[] := lock_replicas(incarnation, range_ids);
    unlogged log[] := '{}';
BEGIN
    FOR i IN 1 .. cardinality(range_ids) LOOP
        r := replicas[range_ids[i]];
        IF previous_positions[i] < r.last_position THEN
            unlogged := write_log(unlogged);
        END IF;
        IF is_fenced(r, epochs[i]) THEN
            outcome := 'fenced';
        ELSIF NOT holds(r, previous_epochs[i], previous_positions[i]) THEN
            outcome := 'mismatch';
        ELSE
            outcome := 'ok';
            FOR c IN coalesce(ends[i - 1], 0) + 1 .. ends[i] LOOP
                IF ordinals[c] = 0 THEN
                    -- Undo only on a real conflict: a late duplicate must not cut off the entries after it.
                    is_new := NOT holds(r, entry_epochs[c], positions[c]);
                    IF is_new THEN
                        IF positions[c] <= r.last_position THEN
                            PERFORM undo_from(r, positions[c]);
                        END IF;
                        r.last_epoch := entry_epochs[c];
                        r.last_position := positions[c];
                    END IF;
                END IF;
                CONTINUE WHEN NOT is_new;
                change := ROW(
                    r.range_id, entry_epochs[c], positions[c], ordinals[c],
                    table_ids[c], old_versions[c], keys[c], old_values[c], new_values[c], checksums[c]
                )::log;
                IF NOT is_sound(change) THEN
                    RAISE EXCEPTION 'entry % of range % was damaged on its way', positions[c], r.range_id;
                END IF;
                IF keys[c] IS NOT NULL THEN
                    applied := set_row(r.range_id, table_ids[c], keys[c], old_values[c], new_values[c], positions[c]);
                END IF;
                unlogged := unlogged || change;
            END LOOP;
            r.leads := leads_epoch(r, epochs[i]);
            r.promised := epochs[i];
            IF committed_positions[i] > r.mark AND committed_positions[i] < r.last_position THEN
                unlogged := write_log(unlogged);
            END IF;
            r.mark := mark_after(r, committed_epochs[i], committed_positions[i]);
            replicas[r.range_id] := r;
        END IF;
        state := state_of(r);
        RETURN NEXT;
    END LOOP;
    unlogged := write_log(unlogged);
    applied := save_replicas(replicas);
END $$;

-- On the leader: whole entries past a position, in the snapshot that shows it still leads.
-- The first row has the outcome, and the (epoch, position) that the entries follow.
CREATE FUNCTION fetch_log(
    incarnation uuid, in_range bigint, in_epoch bigint, after bigint, max_entries bigint, max_bytes bigint
) RETURNS TABLE (
    outcome text, state bigint[], epoch bigint, at_position bigint, ordinal bigint, table_id bigint,
    old_version bigint, key bytea, old_value bytea, value bytea, checksum bigint
) LANGUAGE plpgsql STABLE AS $$
DECLARE
    r replica;
    sent_bytes bigint := 0;
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT * INTO STRICT r FROM replica WHERE range_id = in_range;
    after := least(after, r.last_position);
    outcome := CASE
        WHEN NOT leads_epoch(r, in_epoch) THEN 'not_leader' WHEN after < r.base_position THEN 'trimmed' ELSE 'ok'
    END;
    state := state_of(r);
    epoch := coalesce(epoch_at(r, after), 0);
    at_position := after;
    RETURN NEXT;
    IF outcome <> 'ok' THEN
        RETURN;
    END IF;
    PERFORM is_whole(r, lost_log());
    state := NULL;
    FOR epoch, at_position, ordinal, table_id, old_version, key, old_value, value, checksum IN
        SELECT l.epoch, l.at_position, l.ordinal, l.table_id, l.old_version, l.key, l.old_value, l.value, l.checksum
        FROM log l
        WHERE l.range_id = in_range AND l.at_position > after AND l.at_position <= after + max_entries
            AND checked(l, in_range)
        ORDER BY l.at_position, l.ordinal
    LOOP
        EXIT WHEN ordinal = 0 AND sent_bytes >= max_bytes;
        sent_bytes := sent_bytes + coalesce(length(old_value), 0) + coalesce(length(value), 0);
        RETURN NEXT;
    END LOOP;
END $$;

-- On any replica: committed changes of some tables past a position, in whole entries. With `keys`, only of
-- those keys. The last row has the outcome, and the last position that was looked at.
CREATE FUNCTION fetch_changes(
    incarnation uuid, in_range bigint, committed_epoch bigint, committed_position bigint, after bigint,
    table_ids bigint[], keys bytea[], max_entries bigint, max_bytes bigint
) RETURNS TABLE (
    outcome text, state bigint[], epoch bigint, at_position bigint, ordinal bigint, table_id bigint,
    old_version bigint, key bytea, old_value bytea, value bytea, checksum bigint
) LANGUAGE plpgsql STABLE AS $$
DECLARE
    r replica;
    through bigint;
    sent_through bigint := after;
    sent_bytes bigint := 0;
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT * INTO STRICT r FROM replica WHERE range_id = in_range;
    r.mark := mark_after(r, committed_epoch, committed_position);
    through := CASE
        WHEN after < r.base_position THEN after ELSE greatest(after, least(r.mark, after + max_entries))
    END;
    PERFORM is_whole(r, lost_log());
    FOR epoch, at_position, ordinal, table_id, old_version, key, old_value, value, checksum IN
        SELECT l.epoch, l.at_position, l.ordinal, l.table_id, l.old_version, l.key, l.old_value, l.value, l.checksum
        FROM log l
        WHERE l.range_id = in_range AND l.at_position > after AND l.at_position <= through
            AND checked(l, in_range, l.table_id = ANY (table_ids) AND (cardinality(keys) = 0 OR l.key = ANY (keys)))
        ORDER BY l.at_position, l.ordinal
    LOOP
        IF at_position > sent_through AND sent_bytes >= max_bytes THEN
            through := sent_through;
            EXIT;
        END IF;
        sent_through := at_position;
        sent_bytes := sent_bytes + coalesce(length(old_value), 0) + coalesce(length(value), 0);
        RETURN NEXT;
    END LOOP;
    outcome := CASE WHEN after < r.base_position THEN 'trimmed' ELSE 'ok' END;
    state := state_of(r);
    at_position := through;
    key := NULL;
    old_value := NULL;
    value := NULL;
    RETURN NEXT;
END $$;

-- Promise an epoch, which ends any leadership of an earlier one.
CREATE FUNCTION promise(incarnation uuid, in_range bigint, epoch bigint) RETURNS bigint[]
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM lock_ranges(incarnation, ARRAY[in_range]);
    UPDATE replica SET promised = epoch, leads = false WHERE range_id = in_range AND promised < epoch;
    RETURN (SELECT state_of(replica) FROM replica WHERE range_id = in_range);
END $$;

-- Lead the promised epoch. Its empty entry, once committed, commits all that came before.
-- A replica that has stepped down from an epoch never leads it again.
CREATE FUNCTION promote(incarnation uuid, in_range bigint, in_epoch bigint) RETURNS bigint[]
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM lock_ranges(incarnation, ARRAY[in_range]);
    WITH promoted AS (
        UPDATE replica SET leads = true, last_epoch = in_epoch, last_position = last_position + 1
        WHERE range_id = in_range AND promised = in_epoch AND last_epoch < in_epoch
        RETURNING last_position
    )
    INSERT INTO log (range_id, epoch, at_position, ordinal, table_id, old_version, checksum)
    SELECT in_range, in_epoch, last_position, 0, 0, 0,
        change_checksum(in_range, in_epoch, last_position, 0, 0, 0, NULL, NULL, NULL)
    FROM promoted;
    RETURN (SELECT state_of(replica) FROM replica WHERE range_id = in_range);
END $$;

-- Never above the mark, nor past an index's cursor. Cursors are in table -4, and an empty one stands at
-- the entry that made it.
CREATE FUNCTION trim_log(incarnation uuid, in_range bigint, up_to bigint) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    r replica;
BEGIN
    PERFORM lock_ranges(incarnation, ARRAY[in_range]);
    SELECT * INTO STRICT r FROM replica WHERE range_id = in_range;
    PERFORM is_whole(r, lost_rows());
    up_to := least(up_to, r.mark, (
        SELECT min(CASE WHEN value = '' THEN version ELSE number_in(value) END)
        FROM stored_row WHERE range_id = in_range AND table_id = -4 AND checked(stored_row, in_range)
    ));
    IF up_to > r.base_position THEN
        UPDATE replica SET base_epoch = epoch_at(r, up_to), base_position = up_to WHERE range_id = in_range;
        DELETE FROM log WHERE range_id = in_range AND at_position > r.base_position AND at_position <= up_to;
    END IF;
    RETURN greatest(up_to, r.base_position);
END $$;
