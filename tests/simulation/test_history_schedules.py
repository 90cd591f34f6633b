import pytest

from storeengine.leader.intents import Intents
from storeengine.leader.transactions import Transaction
from storeengine.operations.history.reading import History
from tests.simulation.chronicle import Chronicle, ChronicleDuringMoves
from tests.simulation.schedule import check_seeds, some_seed_shows
from tests.support.controls import skipped


@pytest.mark.long
def test_moments_in_a_storm_are_whole_and_stay_as_they_are(five_nodes):
    seen = check_seeds(ChronicleDuringMoves, [0], five_nodes, 3)
    for case in ["moment", "transfer", "add", "scribble", "failover"]:
        assert seen[case], case


@pytest.mark.exhaustive
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("kind", "node_count", "cases"),
    [
        (Chronicle, 3, ["died", "unknown", "across a failover"]),
        (ChronicleDuringMoves, 5, ["across a move", "wipe"]),
    ],
)
def test_many_schedules(five_nodes, kind, node_count, cases):
    seen = check_seeds(kind, range(1000, 1005), dict(list(five_nodes.items())[:node_count]), 3)
    for case in cases:
        assert seen[case] >= 2, case


@pytest.mark.long
@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("control", "objection"),
    [
        (skipped(History, "_raise_floor"), "has changed"),
        pytest.param(skipped(Intents, "outwait"), "differs from the model", marks=pytest.mark.exhaustive),
        pytest.param(skipped(Transaction, "_find_time"), "half a transfer", marks=pytest.mark.exhaustive),
    ],
)
def test_the_checker_objects(nodes, monkeypatch, control, objection):
    control(monkeypatch)
    assert some_seed_shows(objection, Chronicle, nodes)
