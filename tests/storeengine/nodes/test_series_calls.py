"""What finds its place in a series must descend the index, whatever the planner believes of the table."""

from unittest.mock import patch

import pytest

from storeengine.nodes import series, series_calls
from storeengine.nodes.calls import Append, Promise, Promote, Read
from storeengine.nodes.records import ANY_SCHEMA, Action, Span, Step
from storeengine.nodes.series import TimedRow
from storeengine.nodes.series_calls import FirstsAfter, RowsBetween
from tests.support.nodes import DirectNode

TABLE, SERIES, LENGTH = 7, 10, 2000
NAME = (5).to_bytes(8)
MIDDLE = LENGTH // 2
ALL = Span.piece(TABLE, series.FIRST_NAME)

_PLANT = """
    INSERT INTO stored_row
    SELECT 0, %s, 1, key, value, row_checksum(0, %s, 1, key, value)
    FROM generate_series(1, %s::bigint) at, generate_series(1, %s::bigint) name,
        LATERAL (SELECT int8send(name) || int8send(at) AS key, '\\x00000000'::bytea AS value) made
    RETURNING 1
"""
_ROWS_READ = "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname ^@ 'stored_row'"


@pytest.fixture(scope="module")
def node(postgres):
    node = DirectNode(postgres.create_database())
    node.run("ALTER TABLE stored_row SET (autovacuum_enabled = off)")
    node.call(Promise(0, 1))
    node.call(Promote(0, 1))
    yield node
    node.connection.close()


def searches(node):
    """Each search's name, with how many rows it found or the time that it gave."""
    committed, added = (1, 1), TimedRow.of(TABLE, NAME, 1, 0)
    for forward in True, False:
        call = FirstsAfter(0, committed, ALL._replace(forward=forward), MIDDLE)
        yield f"firsts, {forward}", len(node.call(call).rows)
    with patch.object(series_calls, "LOOKED_KEYS", 20):
        yield "between", len(node.call(RowsBetween(0, committed, ALL, 10, 15)).rows)
    yield "a full piece", len(node.call(RowsBetween(0, committed, ALL._replace(max_rows=3), 0, MIDDLE)).rows)
    spans = [series.last_before(TABLE, NAME, MIDDLE), series.first_after(TABLE, NAME, MIDDLE)]
    yield "versions", sum(map(len, node.call(Read(0, 1, spans=spans)).spans))
    yield (
        "append",
        node.call(Append(0, 1, ANY_SCHEMA, [Step(*added, None, Action.TIME, b"")])).found[0].version,
    )


@pytest.mark.parametrize("analyzed", ["when empty", "with another table", "just now"])
def test_no_search_goes_through_a_series(node, analyzed):
    node.run("TRUNCATE stored_row")
    if analyzed == "with another table":
        node.query(_PLANT, TABLE + 1, TABLE + 1, 100, 1)
    node.run("ANALYZE stored_row")
    # Plans are made now, and kept.
    list(searches(node))
    node.run(f"DELETE FROM stored_row WHERE table_id = {TABLE}")
    node.query(_PLANT, TABLE, TABLE, LENGTH, SERIES)
    if analyzed == "just now":
        node.run("ANALYZE stored_row")
    found = {}
    # The counters are reset only outside a transaction.
    with node.connection.transaction():
        ((before,),) = node.query(_ROWS_READ)
        for name, count in searches(node):
            ((after,),) = node.query(_ROWS_READ)
            assert 0 < after - before < 50, name
            found[name], before = count, after
    firsts = {"firsts, True": SERIES, "firsts, False": SERIES}
    assert found == firsts | {"between": 5, "a full piece": 3, "versions": 2, "append": LENGTH + 1}
