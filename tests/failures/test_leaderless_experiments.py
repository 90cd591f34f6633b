"""The experiments on leaderless tables, which set faults on nodes and links."""

import pytest

from tests.support.carts import carts_table
from tests.support.experiments import run_code, run_experiment

pytestmark = pytest.mark.long

LOOSE, MAJORITY, WRITE_ALL, READ_ALL = "N=3 R=1 W=1", "N=3 R=2 W=2", "N=3 R=1 W=3", "N=3 R=3 W=1"
INTENDED = [["bread", "milk"]]


def settings_with(trials, fact):
    return {setting for setting, trial in trials.items() if trial[fact]}


def carts_of(run):
    return {rule: outcome["carts"] for rule, outcome in run["facts"].items()}


def test_small_quorums_read_stale_and_full_ones_fail_with_a_dead_node(cluster):
    run = run_experiment(cluster, "quorums", n=2, r=1, w=1, requests=40)
    facts = run["facts"]
    # Which home answers first is a race, so one of the two loose settings may be lucky throughout.
    assert set() < settings_with(facts["lagging"], "stale_reads") <= {LOOSE, "N=2 R=1 W=1"}
    assert settings_with(facts["dead"], "failed_writes") == {WRITE_ALL}
    assert settings_with(facts["dead"], "failed_reads") == {READ_ALL}
    assert f"writes failed under {WRITE_ALL}, and reads under {READ_ALL}" in run["conclusion"]

    assert not any(trials[MAJORITY]["stale_reads"] for trials in facts.values())
    for condition in ("healthy", "slow", "lagging"):
        assert settings_with(facts[condition], "failed_writes") == set()
        assert settings_with(facts[condition], "failed_reads") == set()
    assert "crash: 0 failed" in run_code(cluster, run["code"])


def test_sloppy_quorums_serve_every_request_with_a_dead_node(cluster):
    dead = run_experiment(cluster, "quorums", sloppy=True, requests=5)["facts"]["dead"]
    assert settings_with(dead, "requests") >= {WRITE_ALL, READ_ALL}
    assert settings_with(dead, "failed_writes") == settings_with(dead, "failed_reads") == set()


def test_a_quorum_larger_than_n_is_refused(cluster):
    status, reply = cluster.rest("POST", "experiments/quorums/runs/", {"settings": {"n": 2, "w": 3}})
    assert status == 400
    assert "w must be at most n, which is 2." in str(reply)


def test_each_merge_rule_makes_another_cart_of_a_split(cluster):
    run = run_experiment(cluster, "carts")
    assert carts_of(run) == {
        "siblings": [["bread", "eggs", "milk"], ["milk"]],
        "last-write-wins": [["bread", "eggs", "milk"]],
        "union": [["bread", "eggs", "milk"]],
        "observed-remove": INTENDED,
    }
    assert "Under union: the eggs came back." in run["conclusion"]
    assert "union: [['bread', 'eggs', 'milk']]" in run_code(cluster, run["code"])


def test_the_last_write_wins_even_if_it_loses_the_addition(cluster):
    run = run_experiment(cluster, "carts", removal_is_later=True)
    assert carts_of(run)["last-write-wins"] == [["milk"]]
    assert "Under last-write-wins: the bread was lost." in run["conclusion"]


def test_without_a_split_every_rule_gives_the_intended_cart(cluster):
    run = run_experiment(cluster, "carts", split=False)
    assert list(carts_of(run).values()) == [INTENDED] * 4
    assert "nothing to merge" in run["conclusion"]
    assert run_code(cluster, run["code"]).count(str(INTENDED)) == 4


def test_only_the_buffered_table_loses_copies_and_then_writes(cluster):
    run = run_experiment(cluster, "write-buffer", writes=10)
    flushed, buffered = run["facts"]["flushed"], run["facts"]["buffered"]
    assert 0 < buffered["lost_writes"] == buffered["lost_copies"] < buffered["acknowledged"]
    assert flushed["acknowledged"] > 10
    assert flushed["lost_copies"] == flushed["lost_writes"] == 0
    cluster.wait_healthy()
    assert "buffered=False: the crash lost 0 copies" in run_code(cluster, run["code"])


def test_the_wipe_is_left_out_if_it_would_cost_a_user_s_data(cluster):
    names = [f"cart-{number}" for number in range(80)]
    with carts_table(cluster, N=1, R=1, W=1) as carts:
        for name in names:
            carts.put(name, "A")
        run = run_experiment(cluster, "write-buffer", writes=10)
        assert run["facts"]["buffered"]["lost_writes"] is None
        assert f"last copy of data in table {carts.name}" in run["conclusion"]
        cluster.wait_healthy()
        assert all(carts.get(name)[0] == ["A"] for name in names)
