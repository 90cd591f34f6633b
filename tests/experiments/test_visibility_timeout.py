import pytest

from tests.support.experiments import run_code, run_experiment

pytestmark = pytest.mark.long

NAME = "visibility-timeout"


def deliveries(run):
    """Each one's count of receives, and whether its consumer died."""
    facts = run["facts"]
    assert {one["message_id"] for one in facts["deliveries"]} == {facts["message_id"]}
    assert facts["last_state"] == "gone"
    return [(one["receive_count"], one["dies"]) for one in facts["deliveries"]]


def test_another_consumer_gets_the_message_of_one_that_died(cluster):
    run = run_experiment(cluster, NAME, visibility_s=1, work_ms=0)
    assert deliveries(run)[:2] == [(1, True), (2, False)]
    first, second, *_ = run["facts"]["deliveries"]
    assert first["consumer"] != second["consumer"]
    assert f"{first['consumer']} died holding the message, and {second['consumer']} got" in run["conclusion"]


def test_if_nobody_dies_the_message_is_delivered_once(cluster):
    run = run_experiment(cluster, NAME, deaths=0, work_ms=0)
    assert deliveries(run) == [(1, False)]
    assert "kept the message to itself" in run["conclusion"]


def test_slow_work_is_done_twice_unless_its_timeout_is_extended(cluster):
    slow = {"deaths": 0, "visibility_s": 3, "work_ms": 6000}
    twice = run_experiment(cluster, NAME, **slow)
    assert deliveries(twice) == [(1, False), (2, False)]
    assert "finished 2 times" in twice["conclusion"]

    once = run_experiment(cluster, NAME, **slow, heartbeat=True)
    assert deliveries(once) == [(1, False)]
    assert once["facts"]["deliveries"][0]["extended_s"]


def test_the_message_outlives_several_consumers_also_in_the_code_to_repeat_it(cluster):
    run = run_experiment(cluster, NAME, deaths=2, visibility_s=2, work_ms=2000, heartbeat=True)
    assert deliveries(run) == [(1, True), (2, True), (3, False)]
    printed = run_code(cluster, run["code"])
    assert [printed.count(words) for words in ("gets delivery", "dies", "deletes it")] == [3, 2, 1], printed
