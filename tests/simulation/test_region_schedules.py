import pytest

from tests.simulation.region_schedules import ComingAndGoing, Strong, ThreeRegions, TwoRegions, Witnessed
from tests.simulation.schedule import check_seeds

EVENTUAL, STRONG = [TwoRegions, ThreeRegions, ComingAndGoing], [Strong, Witnessed]


@pytest.mark.parametrize("kind", EVENTUAL)
def test_regions_converge_and_list_exactly_the_losers(nodes, kind):
    assert check_seeds(kind, [0], nodes, 3)["listed"]


@pytest.mark.parametrize("kind", STRONG)
def test_a_strong_table_is_linearizable_across_regions(nodes, kind):
    seen = check_seeds(kind, [0], nodes, 3)
    assert seen["add", "ok"]
    assert seen["read", "ok"]


@pytest.mark.exhaustive
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("kind", EVENTUAL + STRONG)
def test_many_schedules(nodes, kind):
    seen = check_seeds(kind, range(1000, 1100), nodes, 3)
    cases = ["listed"] if kind in EVENTUAL else ["ReplicatedWriteConflictError", "RegionCutOffError"]
    for case in [*cases, "failover", "parted" if kind is ComingAndGoing else "dropped"]:
        assert seen[case], case
