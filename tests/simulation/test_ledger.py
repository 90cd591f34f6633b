import pytest

from storeengine.leader import item_rows
from storeengine.leader.transactions import Transaction
from storeengine.nodes.migrations import function_source
from storeengine.nodes.records import INTENT_TABLE, Span
from tests.simulation.ledger import Ledger
from tests.simulation.schedule import check_seeds, some_seed_shows


def test_transactions_indexes_and_streams_keep_their_guarantees(nodes):
    assert check_seeds(Ledger, range(1), nodes, 3)["transferred"]


@pytest.mark.long
def test_a_few_schedules_reach_the_hard_cases(nodes):
    seen = check_seeds(Ledger, range(3), nodes, 3)
    for case in [
        "transferred",
        "replayed",
        "totalled",
        "expired",
        "failover",
        "TransactionCancelledError",
        "TransactionConflictError",
        ("Read", "stale_schema"),
        ("FetchChanges", "ok"),
    ]:
        assert seen[case], case


@pytest.mark.exhaustive
@pytest.mark.timeout(3600)
def test_many_schedules(nodes):
    assert check_seeds(Ledger, range(1000, 1300), nodes, 3)["transferred"] > 1000


@pytest.mark.long
def test_if_logs_are_trimmed_past_cursors_the_checker_objects(nodes):
    source = function_source()
    broken = source.replace("AND table_id = -4", "AND false")
    assert broken != source
    assert some_seed_shows("differs from its table", Ledger, nodes, broken)


@pytest.mark.long
def test_if_reads_ignore_intents_the_checker_objects(nodes, monkeypatch):
    async def leave_intents(*_):
        """As a coordinator does that loses its nodes, which is too rare to wait for."""

    monkeypatch.setattr(Transaction, "_resolve", leave_intents)
    check_seeds(Ledger, range(1), nodes, 3)
    monkeypatch.setattr(item_rows, "intents_over", lambda *_: Span(INTENT_TABLE, b""))
    assert some_seed_shows("missed a write", Ledger, nodes)
