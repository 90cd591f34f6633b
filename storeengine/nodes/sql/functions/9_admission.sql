-- Letting a node in after a start, and turning away an older copy of its disk. These calls are answered
-- whatever incarnation they name, and while the node refuses all others. leader/admission.py has the rules.

-- Whether any transaction came between the last beat and `next`.
CREATE FUNCTION was_written(n node, next xid8) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT (next::text::numeric <> n.beat_transaction::text::numeric + 1) IS NOT FALSE
$$;

-- The highest id of a table, queue or backup that has rows here. Its parts differ in the upper bits.
CREATE FUNCTION last_owner(owner_mask bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(max(table_id & owner_mask), 0)
        FROM (SELECT table_id FROM table_total UNION ALL SELECT table_id FROM shelf) held
    );
EXCEPTION WHEN data_corrupted OR index_corrupted THEN
    -- The node must get in, to be repaired.
    RETURN 0;
END $$;

-- A row for each replica, or without `with_replicas` a single one.
CREATE FUNCTION examine(named uuid, with_replicas boolean, owner_mask bigint) RETURNS TABLE (
    incarnation uuid, start timestamptz, is_admitted boolean, beat bigint, confirmed_beat bigint,
    was_written boolean, last_owner bigint, of_range bigint, state bigint[]
) LANGUAGE sql STABLE AS $$
    SELECT incarnation, server_start(), admitted_start = server_start() IS TRUE, beat, confirmed_beat,
        was_written(node, pg_snapshot_xmax(pg_current_snapshot())),
        (SELECT CASE WHEN with_replicas THEN last_owner(owner_mask) ELSE 0 END), range_id, state_of(replica)
    FROM node LEFT JOIN replica ON with_replicas
$$;

-- Hear of the beat that is recorded, and perhaps raise it. On an older copy it is lower, and stays.
-- That node is shut, in case its server was never restarted, as on a machine that resumed from a snapshot.
-- A call from before this start does nothing, or it could raise an older copy to the record.
CREATE FUNCTION beat(named uuid, examined_start timestamptz, recorded bigint, raises boolean)
RETURNS bigint LANGUAGE sql AS $$
    UPDATE node
    SET beat = beat + raises::integer, confirmed_beat = greatest(confirmed_beat, recorded), is_renounced = false,
        beat_transaction = CASE
            WHEN raises OR NOT was_written(node, pg_current_xact_id()) THEN pg_current_xact_id() ELSE beat_transaction
        END
    WHERE incarnation = named AND examined_start = server_start() AND beat >= recorded;
    UPDATE node SET admitted_start = NULL WHERE incarnation = named AND beat < recorded;
    SELECT beat FROM node WHERE incarnation = named AND examined_start = server_start();
$$;

-- It leads nothing afterwards. A copy too recent to be found out could otherwise use a position twice.
CREATE FUNCTION admit(named uuid, examined_start timestamptz) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE node SET admitted_start = examined_start
    WHERE incarnation = named AND examined_start = server_start() AND admitted_start IS DISTINCT FROM examined_start;
    IF FOUND THEN
        UPDATE replica SET leads = false WHERE leads;
        -- Such a copy was taken of a running server, so it starts as after a crash, which empties this table.
        INSERT INTO life DEFAULT VALUES ON CONFLICT DO NOTHING;
        IF FOUND THEN
            UPDATE node SET actor_round = actor_round + 1;
        END IF;
    END IF;
END $$;

CREATE FUNCTION shut(named uuid) RETURNS void LANGUAGE sql AS $$
    UPDATE node SET admitted_start = NULL WHERE incarnation = named AND admitted_start IS NOT NULL
$$;

-- Become another incarnation, with the same rows and logs but without some shelves. Returns whether it did.
CREATE FUNCTION renounce(
    named uuid, examined uuid, examined_start timestamptz, table_ids bigint[], range_ids bigint[]
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE node
    SET incarnation = gen_random_uuid(), is_renounced = true, admitted_start = examined_start,
        beat = 0, confirmed_beat = 0, actor_round = actor_round + 1
    WHERE incarnation = examined AND examined_start = server_start();
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    UPDATE replica SET leads = false WHERE leads;
    DELETE FROM life;
    FOR i IN 1 .. cardinality(table_ids) LOOP
        DELETE FROM versioned_row WHERE table_id = table_ids[i] AND range_id = range_ids[i];
        PERFORM recount_shelf(table_ids[i], range_ids[i]);
    END LOOP;
    RETURN true;
END $$;

-- The shelves from which rows have been reaped or handed on.
CREATE FUNCTION thinned_shelves(incarnation uuid) RETURNS TABLE (of_table bigint, of_range bigint)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM check_incarnation(incarnation);
    RETURN QUERY SELECT table_id, range_id FROM shelf_history WHERE removals > 0;
END $$;
