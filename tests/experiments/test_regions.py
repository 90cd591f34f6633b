import pytest

from tests.support.experiments import run_code, run_experiment
from tests.support.regions import with_regions


@pytest.mark.long
def test_only_the_eventual_counter_is_short_and_by_the_writes_that_are_listed(cluster):
    facts = run_experiment(with_regions(cluster), "regions", adds_each=3, lag_ms=400)["facts"]
    eventual, strong = facts["eventual"], facts["strong"]
    assert eventual["finals"] == [6 - eventual["listed"]] * 2
    assert (strong["finals"], strong["listed"]) == ([6, 6], 0)


@pytest.mark.long
def test_the_eventual_counter_loses_adds_only_in_two_regions_and_the_code_repeats_it(cluster):
    assert run_experiment(with_regions(cluster), "regions", lag_ms=400)["facts"]["eventual"]["lost"] > 0
    run = run_experiment(cluster, "regions", adds_each=2, both_regions=False)
    assert [one["finals"] for one in run["facts"].values()] == [[4, 4], [4, 4]]
    assert run_code(cluster, run["code"]).splitlines() == [
        "eventual: 4 after 4 adds",
        "strong: 4 after 4 adds",
    ]
