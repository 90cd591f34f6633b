import pytest

from console.lab.experiments.timings import Call, Timing
from tests.support.experiments import run_code, run_experiment
from tests.support.faults import in_force

NAME = "consistent-reads"


@pytest.fixture
def own_cluster(six_nodes, take_turn):
    return take_turn(six_nodes)


def reads(first, second):
    return {"R1": Call(first, 0, 1), "R2": Call(second, 2, 3)}


def check_consistent_reads(facts, rounds):
    seen = {timing: kinds["consistent"] for timing, kinds in facts["seen"].items()}
    assert seen["in_turn"] == {"R1": {"ruby": rounds}, "R2": {"ruby": rounds}}
    assert seen["read_during_write"]["R1"].keys() <= {"ruby", "garnet"}
    assert seen["read_during_write"]["R2"] == {"garnet": rounds}
    assert seen["writes_overlap"]["R1"].keys() <= {"garnet", "brick"}
    assert seen["writes_overlap"]["R2"] == seen["writes_overlap"]["R1"]
    assert facts["consistent"]["stale"] == facts["consistent"]["winner_changed"] == 0


def test_only_an_overlap_leaves_a_consistent_read_a_choice():
    assert [[timing.allowed(read, True) for read in ("R1", "R2")] for timing in Timing] == [
        [["ruby"], ["ruby"]],
        [["ruby", "garnet"], ["garnet"]],
        [["garnet", "brick"], ["garnet", "brick"]],
    ]
    assert Timing.IN_TURN.allowed("R2", False) == ["nothing", "red", "ruby"]


def test_a_round_counts_only_if_its_calls_overlapped():
    calls = {"W1": Call("ruby", 0, 1), "W2": Call("garnet", 2, 4), "R1": Call("ruby", 3, 5)}
    assert Timing.READ_DURING_WRITE.held_in(calls)
    assert not Timing.READ_DURING_WRITE.held_in(calls | {"R1": Call("garnet", 4.5, 5)})
    assert not Timing.WRITES_OVERLAP.held_in(calls)


def test_a_read_goes_back_only_where_the_order_is_known():
    assert Timing.IN_TURN.went_back(reads("ruby", "red"))
    assert not Timing.IN_TURN.went_back(reads("nothing", "red"))
    assert Timing.WRITES_OVERLAP.went_back(reads("brick", "nothing"))
    assert not Timing.WRITES_OVERLAP.went_back(reads("brick", "garnet"))


@pytest.mark.long
def test_under_lag_only_eventual_reads_are_stale(own_cluster):
    run = run_experiment(own_cluster, NAME, lag_ms=2000, pause_ms=0, rounds=5)
    check_consistent_reads(run["facts"], 5)
    assert all("nothing" in kinds["eventual"]["R1"] for kinds in run["facts"]["seen"].values())
    assert f"{run['facts']['eventual']['stale']} missed an acknowledged write" in run["conclusion"]
    assert in_force(own_cluster) == []

    lines = run_code(own_cluster, run["code"]).splitlines()
    assert ["nothing" in line for line in lines] == [False, True] * 3, lines
    assert in_force(own_cluster) == []


@pytest.mark.long
def test_without_lag_no_read_is_stale(own_cluster):
    run = run_experiment(own_cluster, NAME, lag_ms=0, pause_ms=0, rounds=5)
    check_consistent_reads(run["facts"], 5)
    assert (run["facts"]["eventual"]["reads"], run["facts"]["eventual"]["stale"]) == (30, 0)
    assert "None of 30 eventual reads was stale" in run["conclusion"]


@pytest.mark.long
def test_eventual_reads_from_several_zones_go_back_in_time(own_cluster):
    facts = run_experiment(own_cluster, NAME, lag_ms=2000, pause_ms=10, any_zone=True)["facts"]
    assert facts["eventual"]["went_back"] > 0 == facts["consistent"]["went_back"]
