from types import SimpleNamespace

import pytest

from console.cluster.upkeep import reporter
from storeengine.leader.health import HANDOVER_S, assess
from storeengine.leader.topology import Route, Topology
from storeengine.nodes.detector import Sighting
from storeengine.nodes.records import LogPoint, ReplicaState

NODES = ("n1", "n2", "n3")


@pytest.fixture
def shown(monkeypatch):
    topology = Topology()
    topology.set_nodes(dict(zip(NODES, "abc", strict=True)))
    watcher = reporter.Reporter(topology)

    def shown(at, epoch, leader, promised, leading, down=""):
        monkeypatch.setattr(reporter, "time", SimpleNamespace(monotonic=lambda: at))
        topology.learn([Route(0, epoch, leader, NODES)])
        seen = {
            node: Sighting(
                frozenset("" if node == down else "abc"),
                {0: ReplicaState(promised, node == leading, LogPoint(promised if leading else 1, 5), 5, 0)},
            )
            for node in NODES
        }
        watcher.observe(assess(topology, seen, seen), {})
        return watcher._health.ranges[0].state

    assert shown(0, 1, "n1", 1, "n1") == "healthy"
    return shown


def test_a_handover_is_no_outage(shown):
    steps = [(0.2, 1, "n1", 2, ""), (0.4, 2, "n2", 1, "n1"), (0.6, 2, "n2", 2, "n2")]
    assert [shown(*step) for step in steps] == ["healthy"] * 3


def test_a_handover_that_sticks_is_an_outage_until_it_ends(shown):
    assert [shown(HANDOVER_S + more, 1, "n1", 2, "") for more in (0, 0.2)] == ["unavailable"] * 2


@pytest.mark.parametrize(("leading", "down"), [("n1", "n1"), ("", "")], ids=["down", "restarted"])
def test_a_lost_leader_shows_at_once(shown, leading, down):
    assert shown(0.2, 1, "n1", 1, leading, down) == "unavailable"
