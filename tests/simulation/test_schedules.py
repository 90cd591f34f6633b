import pytest

from storeengine.leader.replication import Replicator
from storeengine.nodes.calls import Accept
from storeengine.nodes.migrations import function_source
from tests.simulation.lists import Lists
from tests.simulation.schedule import check_seeds, run_schedule, some_seed_shows

SEEDS = range(6)


def test_schedules_keep_the_guarantees(nodes):
    seen = check_seeds(Lists, SEEDS, nodes, 3)
    # A pass means little unless the schedules reached the hard cases.
    assert seen["add", "ok"] > 50 * len(SEEDS)
    for case in [
        "failover",
        "handover",
        "snapshot",
        ("add", "unknown"),
        ("add", "refused"),
        ("Append", "conflict"),
        ("Append", "not_leader"),
        ("Accept", "fenced"),
        ("Accept", "mismatch"),
        ("Trim", "ok"),
    ]:
        assert seen[case] >= 2, case


@pytest.mark.parametrize("replica_count", [1, 2, 5])
def test_other_replica_counts(five_nodes, replica_count):
    assert check_seeds(Lists, range(1), five_nodes, replica_count)["add", "ok"] > 20


@pytest.mark.exhaustive
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("replica_count", "seeds"), [(3, range(1000, 2000)), (5, range(2000, 2300))])
def test_many_schedules(five_nodes, replica_count, seeds):
    nodes = dict(list(five_nodes.items())[:replica_count])
    assert check_seeds(Lists, seeds, nodes, replica_count)["add", "ok"] > 50 * len(seeds)


@pytest.mark.long
def test_a_seed_replays_exactly(nodes):
    assert run_schedule(Lists, 7, nodes).history == run_schedule(Lists, 7, nodes).history


@pytest.mark.long
def test_without_the_epoch_check_the_checker_objects(nodes):
    source = function_source()
    broken = source.replace("SELECT r.promised > sender_epoch", "SELECT false")
    assert broken != source
    assert some_seed_shows("missed a write", Lists, nodes, broken)


def test_without_the_majority_wait_the_checker_objects(nodes, monkeypatch):
    async def do_not_wait(self, zone, route, shipment, deadline):
        for node in route.followers:
            self._network.send(zone, node, Accept(route.range_id, route.epoch, shipment), deadline)

    monkeypatch.setattr(Replicator, "commit", do_not_wait)
    assert some_seed_shows("lost", Lists, nodes)


@pytest.mark.long
def test_without_confirming_reads_the_checker_objects(nodes, monkeypatch):
    async def trust_the_leader(*_):
        pass

    monkeypatch.setattr(Replicator, "confirm", trust_the_leader)
    assert some_seed_shows("missed", Lists, nodes)
