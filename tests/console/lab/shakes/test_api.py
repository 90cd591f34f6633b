"""The runner's protocol, on a real cluster."""

import pytest

from tests.support.sandboxes import sandbox
from tests.support.saved_shakes import runner_on

ENDING = {"status": 0, "seconds": 0.1}


@pytest.fixture(scope="module")
def idle(cluster):
    """Its shake is never given a run."""
    with runner_on(cluster) as runner:
        yield runner


@pytest.fixture
def runner(idle):
    assert idle.call("renew/")[0] == 204
    return idle


@pytest.mark.parametrize(
    "body",
    [
        {"name": "a\0"},
        {"name": ""},
        {"repeat": "\0"},
        {"accepted": ["\0"]},
        {"accepted": "one"},
        {"seconds": float("nan")},
        {"seconds": "NaN"},
        {"seconds": "Infinity"},
        {"jobs": 0},
        {"only": "lost-reply"},
        {"only": "flood:PutItem:0123456789abcdef:0"},
        {"only": "short-page:PutItem:0123456789abcdef:0"},
        {"command": "true"},
    ],
    ids=ascii,
)
def test_a_bad_shake_is_refused(runner, body):
    assert runner.inside.rest("POST", "shakes/", {"name": "bad"} | body)[0] == 400
    assert [one["id"] for one in runner.inside.rest("GET", "shakes/")[1]["results"]] == [runner.id]


@pytest.mark.parametrize(
    "body",
    [{"seconds": "NaN"}, {"seconds": -1}, {"status": 256}, {"output": None}, {"callers": {"a": []}}],
    ids=ascii,
)
def test_a_bad_ending_is_refused(runner, body):
    assert runner.call("runs/0/finish/", ENDING | body)[0] == 400


def test_a_run_that_has_not_begun_is_not_found(runner):
    assert runner.call("runs/999999999/finish/", ENDING)[0] == runner.call("runs/0/calm/")[0] == 404


def test_only_its_own_sandboxs_token_runs_a_shake(cluster, runner):
    path, steps = f"shakes/{runner.id}/", ("runs/", "renew/", "runs/0/calm/", "runs/0/finish/")
    assert cluster.rest("POST", "shakes/", {"name": "outside"})[0] == 400
    assert {cluster.rest("POST", path + step, ENDING)[0] for step in steps} == {403}
    with sandbox(cluster) as other:
        assert other.rest("GET", "shakes/")[1]["results"] == []
        assert {other.rest("POST", path + step, ENDING)[0] for step in (*steps, "stop/")} == {404}
        assert {other.rest("GET", path + end)[0] for end in ("", "html/", "junit/")} == {404}
        assert other.rest("DELETE", path)[0] == 404
    assert runner.report()["state"] == "learning"


def test_a_call_that_is_repeated_has_one_effect(cluster):
    with runner_on(cluster) as runner:
        assert runner.run_once()
        assert runner.call("runs/0/finish/", ENDING | {"status": 1})[0] == 204
        assert runner.call("runs/0/calm/")[0] == 204
        assert runner.report()["clean_runs"] == runner.report()["runs"] == 1

        assert runner.call("runs/")[1]["run"]["number"] == 1
        assert runner.call("runs/")[1]["run"] is None
        assert runner.call("stop/") == runner.call("stop/")
        assert runner.call("runs/1/finish/", ENDING)[0] == 204
        assert runner.call("runs/")[1]["has_ended"]
        assert runner.report()["summary"] == "It was stopped."


def test_a_command_may_print_anything(cluster):
    with runner_on(cluster) as runner:
        runner.call("runs/")
        assert runner.call("runs/0/finish/", ENDING | {"status": 1, "output": "a\0b"})[0] == 204
        assert runner.report()["output"] == "a\ufffdb"
