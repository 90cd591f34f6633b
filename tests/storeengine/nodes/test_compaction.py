"""Giving back the space of deleted rows, on a real node."""

import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psycopg
import pytest

from storeengine.nodes import compaction
from storeengine.nodes.calls import Append, Promise, Promote, Read
from storeengine.nodes.compaction import Compaction
from storeengine.nodes.records import ANY_SCHEMA, Action, Span, Step
from storeengine.nodes.session import CONNECTION_OPTIONS
from tests.support.nodes import DirectNode
from tests.support.waiting import wait_for

DOOMED, KEPT = 1, 2


@pytest.fixture
def node(postgres):
    node = DirectNode(postgres.create_database())
    node.call(Promise(0, 1))
    node.call(Promote(0, 1))
    with node.connection:
        yield node


@pytest.fixture
def visit(node, monkeypatch):
    # The server's log is shared with other tests' databases.
    monkeypatch.setattr(compaction, "REUSE_S", 0)
    monkeypatch.setattr(compaction, "RATE_WATCH_S", 0.001)
    with psycopg.connect(node.url, **CONNECTION_OPTIONS) as connection:
        visit = Compaction(connection, node.incarnation, lambda: False)
        assert visit.begin()
        yield visit


def write(node, table_id, numbers, size_bytes):
    steps = [
        Step(
            table_id, b"%0200d" % number, None, Action.WRITE, bytes(4) + b"%08d" % number * (size_bytes // 8)
        )
        for number in numbers
    ]
    assert node.call(Append(0, 1, ANY_SCHEMA, steps)).outcome == "ok"


def size_of(node, table):
    return node.query("SELECT pg_total_relation_size(%s)", table)[0][0]


def contents(node, table):
    return node.query(f"SELECT md5(string_agg(md5(one::text), '' ORDER BY md5(one::text))) FROM {table} one")


@pytest.mark.parametrize(("size_bytes", "count"), [(200, 1000), (100_000, 5)])
def test_files_shrink_to_their_rows_though_these_were_written_last(node, visit, size_bytes, count):
    for start in range(0, 20 * count, count):
        write(node, DOOMED, range(start, start + count), size_bytes)
        write(node, KEPT, [start], size_bytes)
    assert not visit.is_due("stored_row")
    node.connection.execute("DELETE FROM stored_row WHERE table_id = %s", [DOOMED])
    node.connection.execute("DELETE FROM log WHERE table_id = %s", [DOOMED])

    for table in ("stored_row", "log"):
        node.connection.execute(f"VACUUM {table}")
        before = contents(node, table)
        assert size_of(node, table) > 8 << 20
        assert visit.is_due(table)
        # An autovacuum's snapshot can keep the moved rows' old places, and the engine then comes again too.
        wait_for(partial(visit.compact, table, math.inf))
        assert size_of(node, table) < 40 * size_bytes + (2 << 20)
        assert contents(node, table) == before
        assert not visit.is_due(table)


def test_rows_that_fill_half_a_page_each_are_not_taken_for_waste(node, visit):
    write(node, KEPT, range(1000), 3600)
    assert not visit.is_due("stored_row")


def test_rows_are_read_and_written_while_they_move(node, visit, monkeypatch):
    monkeypatch.setattr(compaction, "PIECE_BYTES", 20_000)
    write(node, DOOMED, range(600), 10_000)
    write(node, KEPT, range(100), 10_000)
    node.connection.execute("DELETE FROM stored_row WHERE table_id = %s", [DOOMED])
    sizes, turn = dict.fromkeys(range(100), 10_000), 0

    with ThreadPoolExecutor() as threads:
        compacting = threads.submit(visit.compact, "stored_row", math.inf)
        while not compacting.done():
            turn += 1
            sizes[turn % 100] = 10_000 + 8 * turn
            write(node, KEPT, [turn % 100], sizes[turn % 100])
            span = Span.piece(KEPT)._replace(max_bytes=1 << 30)
            (rows,) = node.call(Read(0, 1, spans=[span])).spans
            assert {int(row.key): len(row.value) - 4 for row in rows} == sizes
        compacting.result()


def test_an_index_that_was_left_half_built_is_dropped(node, visit):
    write(node, KEPT, range(2), 8)
    with pytest.raises(psycopg.errors.UniqueViolation):
        node.connection.execute("CREATE UNIQUE INDEX CONCURRENTLY half_built ON stored_row (table_id)")
    visit.compact("stored_row", math.inf)
    assert node.query("SELECT to_regclass('half_built')") == [(None,)]


def test_only_one_compacts_a_node_at_a_time(node, visit):
    assert not Compaction(node.connection, node.incarnation, lambda: False).begin()


def test_a_row_whose_key_is_damaged_keeps_its_place_and_its_index_entry(node, visit):
    write(node, DOOMED, range(600), 10_000)
    write(node, KEPT, [1], 10_000)
    node.connection.execute("DELETE FROM stored_row WHERE table_id = %s", [DOOMED])
    node.connection.execute("UPDATE stored_row SET key = 'other'")
    places = "SELECT ctid::text, pg_relation_filenode('stored_row_pkey') FROM stored_row"
    before = node.query(places)
    assert not visit.compact("stored_row", math.inf)
    assert node.query(places) == before
