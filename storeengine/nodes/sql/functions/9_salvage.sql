-- Getting rid of pages that fail PostgreSQL's own checksums. No statement can read past one, nor delete its rows.
--
-- Such a page is given up whole, as its bytes could crash the server. The replicas must be known to be incomplete
-- before that, so it takes two calls: a page that is zeroed stays so in memory, even if its transaction fails.

CREATE FUNCTION is_readable(relation regclass) RETURNS boolean LANGUAGE plpgsql
SET enable_seqscan = on SET enable_indexscan = off SET enable_indexonlyscan = off AS $$
BEGIN
    -- Hashing a row also reads its large values, which are on pages of their own.
    EXECUTE format('SELECT max(hash_record_extended(whole, 0)) FROM %s whole', relation);
    RETURN true;
EXCEPTION WHEN data_corrupted OR index_corrupted THEN
    RETURN false;
END $$;

-- Write a table and its indexes anew, without the pages that cannot be read and the rows that needed them.
-- Returns false if it could only delete those rows. CLUSTER copies a deleted row until no snapshot can see it.
CREATE FUNCTION rewrite(relation regclass) RETURNS boolean LANGUAGE plpgsql
SET enable_seqscan = on SET client_min_messages = error AS $$
DECLARE
    place tid;
    is_done boolean := true;
BEGIN
    PERFORM set_config('zero_damaged_pages', 'on', true);
    EXECUTE format('REINDEX TABLE %s', relation);
    IF NOT is_readable(relation) THEN
        FOR place IN EXECUTE format('SELECT ctid FROM %s', relation) LOOP
            BEGIN
                EXECUTE format('SELECT hash_record_extended(whole, 0) FROM %s whole WHERE ctid = $1', relation)
                USING place;
            EXCEPTION WHEN data_corrupted THEN
                EXECUTE format('DELETE FROM %s WHERE ctid = $1', relation) USING place;
            END;
        END LOOP;
    END IF;
    BEGIN
        EXECUTE format('CLUSTER %s USING %I', relation, (SELECT relname || '_pkey' FROM pg_class WHERE oid = relation));
    EXCEPTION WHEN data_corrupted THEN
        is_done := false;
    END;
    PERFORM set_config('zero_damaged_pages', 'off', true);
    RETURN is_done;
END $$;

-- Returns a value of `Salvaged`, in damage_calls.py.
CREATE FUNCTION salvage(incarnation uuid) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    range_ids bigint[] := ARRAY(SELECT range_id FROM replica);
    losses integer := 0;
    relation regclass;
    has_totals boolean;
    is_done boolean := true;
BEGIN
    PERFORM check_incarnation(incarnation);
    IF NOT has_parameter_privilege('zero_damaged_pages', 'SET') THEN
        RETURN 'forbidden';
    END IF;
    IF NOT is_readable('stored_row') THEN
        losses := lost_rows();
    END IF;
    IF NOT is_readable('log') THEN
        losses := losses | lost_log();
    END IF;
    has_totals := is_readable('table_total');

    PERFORM lock_shelves(incarnation, range_ids), lock_ranges(incarnation, range_ids);
    UPDATE replica SET harm = harm | losses | bad_page() WHERE harm & losses <> losses;
    IF FOUND THEN
        RETURN 'marked';
    END IF;

    LOCK TABLE stored_row, log, versioned_row;
    TRUNCATE staged_snapshot, staged_row, staged_log;
    FOREACH relation IN ARRAY '{stored_row, log, table_total, versioned_row, shelf, shelf_leaf, shelf_history}'::regclass[]
    LOOP
        is_done := rewrite(relation) AND is_done;
    END LOOP;
    IF NOT has_totals THEN
        PERFORM recount_range(range_id) FROM replica;
    END IF;
    INSERT INTO versioned_row (
        table_id, range_id, leaf, digest, stamp, size_bytes, is_conflict, key, clock, dots, versions, checksum
    )
    SELECT table_id, range_id, -1, 0, 0, 0, false, gap_key(), '{}', '{}', '{}', 0 FROM shelf
    WHERE row_count > (SELECT count(*) FROM versioned_row WHERE table_id = shelf.table_id AND range_id = shelf.range_id)
    ON CONFLICT DO NOTHING;
    PERFORM recount_shelf(table_id, range_id)
    FROM (SELECT table_id, range_id FROM versioned_row UNION SELECT table_id, range_id FROM shelf) held;
    UPDATE replica SET harm = CASE
        WHEN NOT is_done THEN harm | bad_page()
        WHEN last_position = 0 THEN harm & bad_versions()
        ELSE harm & ~bad_page()
    END;
    UPDATE replica SET harm = harm | bad_versions()
    WHERE range_id IN (SELECT range_id FROM versioned_row WHERE leaf = -1);
    RETURN CASE WHEN is_done THEN 'done' ELSE 'later' END;
END $$;
