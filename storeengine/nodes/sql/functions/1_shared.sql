-- Pieces that the calls share.
--
-- Each call is one transaction. One that writes starts with lock_ranges and reads only afterwards: a
-- statement that waited for a lock would go on reading its old snapshot. One that only reads is STABLE,
-- so all its statements share one snapshot and it needs no lock.

CREATE FUNCTION server_start() RETURNS timestamptz LANGUAGE sql STABLE AS $$ SELECT pg_postmaster_start_time() $$;

CREATE FUNCTION check_incarnation(expected uuid) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    -- A new connection checks more, but these can change under an open one.
    IF 'off' IN (current_setting('fsync'), current_setting('full_page_writes')) THEN
        RAISE EXCEPTION 'this node can lose a commit: it needs fsync and full_page_writes';
    ELSIF EXISTS (SELECT FROM node WHERE incarnation = expected AND admitted_start = server_start()) THEN
        RETURN;
    ELSIF EXISTS (SELECT FROM node WHERE incarnation = expected) THEN
        RAISE EXCEPTION 'this node waits for the engine to check its disk' USING ERRCODE = 'RS002';
    END IF;
    RAISE EXCEPTION 'this node is not incarnation %: its disk was replaced', expected;
END $$;

CREATE FUNCTION lock_ranges(incarnation uuid, range_ids bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM check_incarnation(incarnation);
    PERFORM FROM replica WHERE range_id = ANY (range_ids) ORDER BY range_id FOR NO KEY UPDATE;
END $$;

-- For a batch: lock its replicas and give them by range id, to be changed in memory and then saved.
-- Starting a statement costs more than the row that it touches, so a batch has one, not one for each call.
CREATE FUNCTION lock_replicas(incarnation uuid, range_ids bigint[]) RETURNS replica[] LANGUAGE plpgsql AS $$
DECLARE
    r replica;
    replicas replica[];
    locked_ids bigint[] := '{}';
BEGIN
    PERFORM check_incarnation(incarnation);
    -- A row that it has waited for is read again, as whoever held it left it.
    FOR r IN SELECT * FROM replica WHERE range_id = ANY (range_ids) ORDER BY range_id FOR NO KEY UPDATE LOOP
        replicas[r.range_id] := r;
        locked_ids := locked_ids || r.range_id;
    END LOOP;
    IF NOT range_ids <@ locked_ids THEN
        RAISE EXCEPTION 'this node does not have all of the ranges %', range_ids;
    END IF;
    RETURN replicas;
END $$;

CREATE FUNCTION save_replicas(replicas replica[]) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE replica
    SET promised = r.promised, leads = r.leads, last_epoch = r.last_epoch, last_position = r.last_position,
        mark = r.mark
    FROM unnest(replicas) r WHERE replica.range_id = r.range_id;
    RETURN true;
END $$;

-- A replica as every reply describes it.
CREATE FUNCTION state_of(r replica) RETURNS bigint[] LANGUAGE sql IMMUTABLE AS $$
    SELECT ARRAY[r.promised, r.leads::integer, r.last_epoch, r.last_position, r.mark, r.base_position, r.harm]
$$;

CREATE FUNCTION leads_epoch(r replica, epoch bigint) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT r.leads AND r.promised = epoch
$$;

CREATE FUNCTION is_fenced(r replica, sender_epoch bigint) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT r.promised > sender_epoch
$$;

CREATE FUNCTION epoch_at(r replica, wanted bigint) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
    found_epoch bigint;
BEGIN
    IF wanted = r.last_position THEN
        RETURN r.last_epoch;
    ELSIF wanted = r.base_position THEN
        RETURN r.base_epoch;
    END IF;
    SELECT epoch INTO found_epoch FROM log
    WHERE range_id = r.range_id AND at_position = wanted AND ordinal = 0 AND label_checked(log, r.range_id);
    IF NOT FOUND AND wanted BETWEEN r.base_position AND r.last_position THEN
        PERFORM found_damage(r.range_id, bad_copy());
    END IF;
    RETURN found_epoch;
END $$;

-- Trimmed entries were committed, so they match those of any sender that is not fenced.
CREATE FUNCTION holds(r replica, epoch bigint, wanted bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT CASE
        WHEN wanted > r.last_position THEN false
        WHEN wanted = r.last_position THEN epoch = r.last_epoch
        WHEN wanted < r.base_position THEN true
        ELSE epoch = epoch_at(r, wanted)
    END
$$;

-- The mark, after an offer of a committed (epoch, position).
CREATE FUNCTION mark_after(r replica, epoch bigint, offered bigint) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN offered > r.mark AND holds(r, epoch, offered) THEN offered ELSE r.mark END
$$;

-- Table 0 holds each table's schema version in this range, once it has changed. Big-endian bytes
-- compare as the numbers do.
CREATE FUNCTION schema_is_newer(in_range bigint, of_table bigint, named bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM stored_row
        WHERE range_id = in_range AND table_id = 0 AND key = int8send(of_table)
            AND checked(stored_row, in_range, value > int8send(named))
    );
END $$;

CREATE FUNCTION size_of(value bytea) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(('x' || encode(substring(value FOR 4), 'hex'))::bit(32)::bigint, 0)
$$;

CREATE FUNCTION number_in(eight bytea) RETURNS bigint LANGUAGE sql IMMUTABLE AS $$
    SELECT ('x' || encode(eight, 'hex'))::bit(64)::bigint
$$;

CREATE FUNCTION recount_range(in_range bigint) RETURNS void LANGUAGE sql AS $$
    DELETE FROM table_total WHERE range_id = in_range;
    INSERT INTO table_total
    SELECT table_id, in_range, count(*), sum(size_of(value)) FROM stored_row
    WHERE range_id = in_range AND table_id > 0 GROUP BY table_id;
$$;

-- Take one row from the value that it has to another. Null is absence.
CREATE FUNCTION set_row(
    in_range bigint, in_table bigint, row_key bytea, from_value bytea, to_value bytea, to_version bigint
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    added_rows integer := (to_value IS NOT NULL)::integer - (from_value IS NOT NULL)::integer;
    added_bytes bigint := size_of(to_value) - size_of(from_value);
    to_checksum bigint := row_checksum(in_range, in_table, to_version, row_key, to_value);
BEGIN
    IF to_value IS NULL THEN
        DELETE FROM stored_row WHERE range_id = in_range AND table_id = in_table AND key = row_key;
    ELSIF from_value IS NOT NULL THEN
        UPDATE stored_row SET version = to_version, key = row_key, value = to_value, checksum = to_checksum
        WHERE range_id = in_range AND table_id = in_table AND key = row_key;
    END IF;
    -- Nothing is found to update where the row was lost with its page.
    IF to_value IS NOT NULL AND NOT FOUND THEN
        INSERT INTO stored_row VALUES (in_range, in_table, to_version, row_key, to_value, to_checksum);
    END IF;
    IF in_table > 0 AND (added_rows <> 0 OR added_bytes <> 0) THEN
        INSERT INTO table_total AS total VALUES (in_table, in_range, added_rows, added_bytes)
        ON CONFLICT (table_id, range_id) DO UPDATE
        SET row_count = total.row_count + added_rows, size_bytes = total.size_bytes + added_bytes;
    END IF;
    RETURN true;
END $$;

-- A change is in the log exactly when it is in the rows. A batch changes rows as it goes, and logs the changes
-- together before it reads the log or ends. Returns what is then unlogged: nothing.
CREATE FUNCTION write_log(changes log[]) RETURNS log[] LANGUAGE plpgsql AS $$
BEGIN
    IF cardinality(changes) > 0 THEN
        INSERT INTO log SELECT * FROM unnest(changes);
    END IF;
    RETURN '{}';
END $$;
