import pytest

from console.cluster.ring.wipes import table_at_risk
from storeengine.nodes.versioned_rows import Shelf, ShelfSummary
from tests.simulation.quorum_world import make_table


@pytest.mark.parametrize(
    ("w", "digests", "doubtful", "is_at_risk"),
    [
        pytest.param(1, {"n1": 7, "n2": 7}, [], False, id="an equal copy"),
        pytest.param(1, {"n1": 7, "n2": 8}, [], True, id="a write that only it took"),
        pytest.param(1, {"n1": None, "n2": 8}, [], False, id="it holds nothing"),
        pytest.param(1, {"n2": 8}, [], True, id="it cannot be asked"),
        pytest.param(2, {"n2": 8}, [], False, id="it cannot be asked, but writes went to two"),
        pytest.param(2, {"n1": 7, "n2": 8}, [], False, id="writes in flight"),
        pytest.param(2, {"n1": 7, "n2": 8}, ["n3"], True, id="the second copy may be gone"),
        pytest.param(2, {"n1": 7, "n2": None}, [], True, id="the others are not refilled yet"),
    ],
)
def test_a_leaderless_table_is_at_risk_unless_another_copy_is_certain(w, digests, doubtful, is_at_risk):
    table = make_table(w=w)
    held = {
        node: {Shelf(1, 0): ShelfSummary(1, 1, 0, 10, digest)} if digest else {}
        for node, digest in digests.items()
    }
    assert table_at_risk("n1", {1: table}, held, doubtful) == ("table carts" if is_at_risk else None)
