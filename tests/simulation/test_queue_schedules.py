import pytest

from storeengine.leader.replication import Replicator
from storeengine.queues import receiving, surveys
from storeengine.queues.bins import Bin
from tests.simulation.queues import Deliveries, DeliveriesDuringMoves
from tests.simulation.schedule import check_seeds, some_seed_shows


def test_nothing_acknowledged_is_lost_and_what_is_deleted_stays_away(nodes):
    seen = check_seeds(Deliveries, range(2), nodes, 3)
    assert seen["acknowledged"] > 50
    for case in ["failover", "deleted", "redelivered", "redriven", ("Append", "conflict")]:
        assert seen[case] >= 2, case


@pytest.mark.exhaustive
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("kind", "node_count"), [(Deliveries, 3), (DeliveriesDuringMoves, 5)])
def test_many_schedules(five_nodes, kind, node_count):
    seen = check_seeds(kind, range(1000, 1100), dict(list(five_nodes.items())[:node_count]), 3)
    assert seen["delete failed"] > 10


@pytest.mark.long
def test_without_replication_the_checker_objects(nodes, monkeypatch):
    async def do_not_ship(*_):
        pass

    monkeypatch.setattr(Replicator, "commit", do_not_ship)
    assert some_seed_shows("was lost", Deliveries, nodes)
    assert some_seed_shows("came back", Deliveries, nodes)


@pytest.mark.long
def test_with_a_move_that_deletes_first_the_checker_objects(nodes, monkeypatch):
    async def delete_then_copy(_, source: Bin, caller, letters, deliver):
        await source.remove(caller, [seen.key for seen in letters])
        await deliver(list(letters.values()))
        return len(letters)

    monkeypatch.setattr(receiving, "move", delete_then_copy)
    monkeypatch.setattr(surveys, "move", delete_then_copy)
    assert some_seed_shows("was lost", Deliveries, nodes)
