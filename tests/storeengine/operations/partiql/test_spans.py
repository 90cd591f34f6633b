"""The spans of an index whose partition and sort keys have two attributes each."""

import pytest

from storeengine.errors import ValidationError
from storeengine.expressions.partiql import parse_statement
from storeengine.expressions.partiql.key_choices import key_choices
from storeengine.items.indexes import index_key
from storeengine.items.schema import Index, IndexKeys, KeyAttribute, KeySchema, Table, TableDefinition
from storeengine.operations.partiql.spans import arrange, spans_of
from storeengine.operations.queries.sources import Source
from tests.support.values import item_of

A, B, C, D, PK = (KeyAttribute(name, "N") for name in ("a", "b", "c", "d", "pk"))
INDEX = Index("wide", 1, True, IndexKeys((A, B), (C, D)))
TABLE = Table(1, "uuid", 1, False, 1.0, TableDefinition("table", KeySchema(PK), indexes=(INDEX,)))


def arranged(clauses):
    select = parse_statement(f"SELECT * FROM t WHERE {clauses}")
    spans = spans_of(Source(TABLE, INDEX), key_choices(select.where, ["a", "b"], ["c", "d"]))
    return arrange(INDEX.keys, spans, select.order)


def test_half_of_a_partition_key_means_a_scan():
    where = parse_statement("SELECT * FROM t WHERE a = 1 AND b > 2").where
    assert key_choices(where, ["a", "b"], ["c", "d"]) is None


@pytest.mark.parametrize(
    ("terms", "held"),
    [("c = 1 AND d > 1 AND d < 3", [(1, 2)]), ("c > 1 AND d = 1", [(2, 1), (2, 2), (2, 3)])],
)
def test_sort_attributes_narrow_a_span_from_the_left(terms, held):
    [span], _ = arranged(f"a = 1 AND b = 1 AND {terms}")
    entries = {
        (c, d): index_key(KeySchema(PK), INDEX, item_of(pk=0, a=1, b=1, c=c, d=d)).sort
        for c in (1, 2)
        for d in (1, 2, 3)
    }
    low, high = span.interval.low, span.interval.high or b"\xff"
    assert [pair for pair, sort in entries.items() if low <= sort < high] == held


def test_order_by_may_skip_what_is_fixed():
    spans, forward = arranged("a IN [10, 9] AND b IN [1, 2] AND c = 0 ORDER BY b DESC, a, d DESC")
    pairs = [(2, 9), (2, 10), (1, 9), (1, 10)]
    assert [span.fixed for span in spans] == [item_of(a=a, b=b, c=0) for b, a in pairs]
    assert not forward


@pytest.mark.parametrize("order", ["d", "d, c", "c, d DESC"])
def test_an_order_that_would_need_sorting_is_refused(order):
    with pytest.raises(ValidationError, match="in the key's order, in one direction"):
        arranged(f"a = 1 AND b = 1 ORDER BY {order}")
