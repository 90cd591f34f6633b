import pytest

from console.cluster.faults.reach import outlook
from storeengine.leader.topology import Route

ZONE_OF = {"n1": "a", "n2": "b", "n3#7": "c", "n4": "a"}
ROUTES = [Route(0, 1, "n1", ("n1", "n2", "n3#7")), Route(1, 1, "n2", ("n2", "n3#7", "n4"))]
CRASH = {"kind": "crash", "node": "n1"}


@pytest.mark.parametrize(
    ("faults", "without_quorum", "without_leader", "stalled"),
    [
        ([], [], [], []),
        ([CRASH], [], [0], []),
        ([CRASH, {"kind": "roll-back", "node": "n2"}], [], [0], []),
        ([CRASH, {"kind": "freeze", "node": "n3"}], [0], [], []),
        ([CRASH, {"kind": "crash", "process": "api"}, {"kind": "error"}], [], [0], []),
        ([CRASH, {"kind": "crash", "process": "engine"}], [], [], [0]),
        ([CRASH, {"kind": "freeze", "process": "control"}], [], [], [0]),
        ([CRASH, {"kind": "split", "zone": "a"}], [], [0], []),
        ([CRASH, {"kind": "split", "zone": "b"}], [0], [1], []),
        ([{"kind": "split", "zone": "a"}, {"kind": "split", "zone": "b"}], [0, 1], [], []),
        ([{"kind": "split", "nodes": ["n2", "n4"]}], [], [], []),
        ([{"kind": "split", "nodes": ["n1"]}, {"kind": "crash", "node": "n2"}], [0], [1], []),
        ([CRASH, {"kind": "cut", "from_zone": "b", "zone": "c"}], [], [0], []),
        ([{"kind": "cut", "from_zone": "a", "node": "n1"}], [], [0], []),
        ([{"kind": "lose-replies", "probability": 0.5}], [], [], []),
        ([{"kind": "lose-replies", "probability": 1}], [0, 1], [], []),
        ([{"kind": "lose-requests", "node": "n1", "probability": 1}], [], [], [0]),
        ([{"kind": "delay", "delay_ms": 600}, {"kind": "slow", "zone": "b", "delay_ms": 600}], [], [1], []),
        ([{"kind": "delay", "node": "n1", "delay_ms": 100, "jitter_ms": 3000}], [], [0], []),
        ([{"kind": "replica-lag", "node": "n1", "delay_ms": 9000}], [], [], []),
        ([CRASH, {"kind": "replica-lag", "node": "n3", "delay_ms": 2000}], [], [0], []),
        ([{**CRASH, "node": "n4"}, {"kind": "replica-lag", "node": "n3", "delay_ms": 9000}], [1], [], []),
        ([{"kind": "index-lag", "delay_ms": 9000}], [], [], []),
    ],
)
def test_the_ranges_that_faults_would_stop(faults, without_quorum, without_leader, stalled):
    assert list(map(sorted, outlook(ROUTES, ZONE_OF, faults))) == [without_quorum, without_leader, stalled]


def test_a_member_whose_disk_is_lost_has_no_vote():
    route = Route(0, 1, "n2", ("n1", "n2", "n3"))
    assert outlook([route], ZONE_OF, [CRASH]).without_quorum == {0}
