-- Comparing and mending replicas. Everything here is as of one committed entry, so writes may go on.

-- Whether the replica can show its rows as of an entry. Rows of deleted tables are cleared outside the log,
-- so after a schema change it no longer can.
CREATE FUNCTION can_rewind(r replica, epoch bigint, wanted bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT wanted >= r.base_position AND holds(r, epoch, wanted)
        AND (r.harm & lost_log() = 0 OR wanted = r.last_position) AND NOT EXISTS (
        SELECT FROM log WHERE range_id = r.range_id AND at_position > wanted AND table_id = 0 AND key IS NOT NULL
    )
$$;

-- Unlike schema_is_newer, it does not stop at a damaged row.
CREATE FUNCTION is_dropped(in_range bigint, of_table bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT EXISTS (
        SELECT FROM stored_row WHERE range_id = in_range AND table_id = 0 AND key = int8send(of_table)
            AND value = int8send(9223372036854775807)
    )
$$;

-- The rows past (table, key) as they were at a position, without those of deleted tables. One that fails its
-- checksum has version -1 and no value, and counts towards no limit.
-- Unlike page_at, it asks the log which rows were written since: a row's own version may be what is damaged.
CREATE FUNCTION piece_at(
    in_range bigint, visible bigint, after_table bigint, after_key bytea, max_rows bigint, max_bytes bigint
) RETURNS TABLE (of_table bigint, row_version bigint, row_key bytea, row_value bytea) LANGUAGE plpgsql STABLE AS $$
DECLARE
    found_rows refcursor;
    judged_table bigint;
    is_gone boolean;
BEGIN
    OPEN found_rows FOR SELECT * FROM (
        (
            SELECT table_id, CASE WHEN is_sound(stored_row) THEN version ELSE -1 END, key, value FROM stored_row
            WHERE range_id = in_range AND (range_id, table_id, key) > (in_range, after_table, after_key)
                AND (table_id, key) NOT IN (
                    SELECT table_id, key FROM log WHERE range_id = in_range AND at_position > visible AND key IS NOT NULL
                )
            ORDER BY table_id, key
        ) UNION ALL (
            SELECT DISTINCT ON (table_id, key) table_id, old_version, key, old_value FROM log
            WHERE range_id = in_range AND at_position > visible
                AND checked(log, in_range, (table_id, key) > (after_table, after_key))
            ORDER BY table_id, key, at_position
        )
    ) images ORDER BY table_id, key;
    WHILE max_rows > 0 AND max_bytes > 0 LOOP
        FETCH found_rows INTO of_table, row_version, row_key, row_value;
        EXIT WHEN NOT FOUND;
        IF of_table IS DISTINCT FROM judged_table THEN
            judged_table := of_table;
            is_gone := is_dropped(in_range, of_table);
        END IF;
        CONTINUE WHEN is_gone OR row_value IS NULL;
        IF row_version = -1 THEN
            row_value := NULL;
        ELSE
            max_rows := max_rows - 1;
            max_bytes := max_bytes - length(row_value);
        END IF;
        RETURN NEXT;
    END LOOP;
    CLOSE found_rows;
END $$;

-- A piece's size, its hash and its last row. No row at all if the replica cannot rewind.
-- The hash is null if a row fails its checksum.
CREATE FUNCTION digest_piece(
    incarnation uuid, in_range bigint, epoch bigint, visible bigint,
    after_table bigint, after_key bytea, max_rows bigint, max_bytes bigint
) RETURNS TABLE (row_count bigint, size_bytes bigint, digest bytea, last_table bigint, last_key bytea)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    piece record;
BEGIN
    PERFORM check_incarnation(incarnation);
    IF (SELECT can_rewind(replica, epoch, visible) FROM replica WHERE range_id = in_range) THEN
        SELECT 0, 0, '', after_table, after_key INTO row_count, size_bytes, digest, last_table, last_key;
        FOR piece IN SELECT * FROM piece_at(in_range, visible, after_table, after_key, max_rows, max_bytes) LOOP
            row_count := row_count + 1;
            size_bytes := size_bytes + coalesce(length(piece.row_value), 0);
            last_table := piece.of_table;
            last_key := piece.row_key;
            digest := sha256(
                digest || int8send(last_table) || int8send(piece.row_version)
                    || int4send(length(last_key)) || last_key || piece.row_value
            );
        END LOOP;
        RETURN NEXT;
    END IF;
END $$;

-- The same piece in full. The first row says only whether the replica can rewind.
CREATE FUNCTION read_piece(
    incarnation uuid, in_range bigint, epoch bigint, visible bigint,
    after_table bigint, after_key bytea, max_rows bigint, max_bytes bigint
) RETURNS TABLE (is_rewound boolean, of_table bigint, row_version bigint, row_key bytea, row_value bytea)
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM check_incarnation(incarnation);
    SELECT can_rewind(replica, epoch, visible) INTO STRICT is_rewound FROM replica WHERE range_id = in_range;
    RETURN NEXT;
    IF is_rewound THEN
        RETURN QUERY SELECT true, * FROM piece_at(in_range, visible, after_table, after_key, max_rows, max_bytes);
    END IF;
END $$;

-- Set what some rows were at a committed entry; a null value is absence. For a row that has been written since,
-- that is an old image in the log. So no later write is undone, however late this call lands.
CREATE FUNCTION mend(
    incarnation uuid, in_range bigint, in_epoch bigint, visible bigint,
    table_ids bigint[], versions bigint[], keys bytea[], new_values bytea[]
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM lock_ranges(incarnation, ARRAY[in_range]);
    IF NOT (SELECT can_rewind(replica, in_epoch, visible) FROM replica WHERE range_id = in_range) THEN
        RETURN false;
    END IF;
    FOR i IN 1 .. cardinality(keys) LOOP
        UPDATE log SET old_version = versions[i], old_value = new_values[i], checksum = change_checksum(
            range_id, epoch, at_position, ordinal, table_id, versions[i], key, new_values[i], value
        )
        WHERE range_id = in_range AND checked(log, in_range, table_id = table_ids[i] AND key = keys[i]) AND at_position = (
            SELECT min(at_position) FROM log
            WHERE range_id = in_range AND at_position > visible AND table_id = table_ids[i] AND key = keys[i]
        );
        CONTINUE WHEN FOUND;
        DELETE FROM stored_row WHERE range_id = in_range AND table_id = table_ids[i] AND key = keys[i];
        IF new_values[i] IS NOT NULL THEN
            INSERT INTO stored_row VALUES (
                in_range, table_ids[i], versions[i], keys[i], new_values[i],
                row_checksum(in_range, table_ids[i], versions[i], keys[i], new_values[i])
            );
        END IF;
    END LOOP;
    -- Where pages were lost, the totals are what shows whether every row is back.
    IF (SELECT harm & lost_rows() <> 0 FROM replica WHERE range_id = in_range) THEN
        RETURN true;
    END IF;
    -- Counted afresh, as there is no telling whether the damage went through the totals.
    DELETE FROM table_total WHERE range_id = in_range AND table_id = ANY (table_ids);
    INSERT INTO table_total
    SELECT table_id, in_range, count(*), sum(size_of(value)) FROM stored_row
    WHERE range_id = in_range AND table_id = ANY (table_ids) AND table_id > 0 GROUP BY table_id;
    RETURN true;
END $$;
