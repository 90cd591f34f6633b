import pytest

from tests.support.experiments import run_code, run_experiment


def test_a_hot_key_is_throttled_and_its_shards_are_not(cluster):
    facts = run_experiment(cluster, "hot-keys", bursts=1)["facts"]
    hot, sharded = facts["hot"], facts["sharded"]
    assert hot["throttled"] == 25 - hot["accepted"] > 0
    assert (sharded["accepted"], sharded["throttled"]) == (25, 0)
    assert sharded["read_units"] == 5 * hot["read_units"]


def test_a_light_load_is_not_throttled_on_one_key(cluster):
    run = run_experiment(cluster, "hot-keys", bursts=1, item_kb=20)
    assert [one["accepted"] for one in run["facts"].values()] == [25, 25]
    assert run["conclusion"].startswith("No write was throttled")


@pytest.mark.long
def test_too_few_shards_are_throttled_too_and_the_code_repeats_it(cluster):
    run = run_experiment(cluster, "hot-keys", bursts=1, shards=2, item_kb=150)
    assert run["facts"]["hot"]["throttled"] > run["facts"]["sharded"]["throttled"] > 0
    hot, sharded = (int(line.split()[1]) for line in run_code(cluster, run["code"]).splitlines())
    assert hot > sharded > 0
