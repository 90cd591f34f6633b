"""Runs of experiments over REST, with the test in the worker's place."""

import ast
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from console.cluster.faults import FaultError
from console.common.jobs import heartbeats
from console.lab.experiments import library, runner, runs
from console.lab.experiments.figures import Bars, Result
from console.lab.experiments.models import ExperimentRun
from console.lab.runs import life
from console.lab.runs.runner import RunError
from console.lab.workloads.client import CallError

pytestmark = pytest.mark.django_db

START = "experiments/counters/runs/"
DRILL = "name: mine\nseconds: 5\nworkloads: [sets]\n"
RESULT = Result("So it is.", [Bars("Sizes", ["one"], {"longer": [1], "b": [2], "a": [None]})], {"seen": 1})


@pytest.fixture
def rest(admin_client, monkeypatch):
    monkeypatch.setattr("console.common.jobs.celery.send", lambda name: True)

    def call(method, path, **body):
        response = getattr(admin_client, method)(f"/api/v1/{path}", body, content_type="application/json")
        return response.status_code, response.json()

    return call


@pytest.fixture
def carry_out(rest, monkeypatch):
    """The ended run of an experiment that does `work`."""
    monkeypatch.setattr(heartbeats, "_BEAT_EVERY_S", 60)

    def run_with(work):
        experiment = replace(library.find("counters"), run=lambda lab, values: work(), is_computed=True)
        monkeypatch.setattr(library, "experiments", lambda: [experiment])
        run = rest("post", START)[1]
        runner.ExperimentRunner.tend()
        return rest("get", f"experiment-runs/{run['id']}/")[1]

    return run_with


def constants_in(code):
    found = {}
    for line in ast.parse(code).body:
        if isinstance(line, ast.Assign):
            with suppress(NameError):
                exec(ast.unparse(line), {"__builtins__": {}}, found)
    return {name.lower(): value for name, value in found.items() if name.isupper()}


def test_every_experiment_takes_its_variations_and_writes_code_for_them(rest):
    listed = rest("get", "experiments/")[1]["results"]
    assert {"counters", "hot-keys"} <= {one["name"] for one in listed}
    for described in listed:
        assert rest("get", f"experiments/{described['name']}/")[1] == described
        experiment = library.find(described["name"])
        defaults = {setting["name"]: setting["default"] for setting in described["settings"]}
        for settings in (defaults, *described["variations"].values()):
            values = experiment.resolve(settings)
            code = experiment.code(values)
            assert ".scripts." not in code
            wanted = {**values, **(experiment.constants or {})}
            # A client cannot repeat what these two do.
            wanted = {name: wanted[name] for name in wanted.keys() - {"wipe", "lost_answers"}}
            assert wanted.items() <= constants_in(code).items(), experiment.name


def test_what_does_not_exist_is_not_found(rest):
    for path in ("experiments/nothing/", "experiments/%00/runs/", "experiment-runs/0/"):
        assert rest("get", path)[0] == 404
    assert rest("post", "experiments/nothing/runs/")[0] == rest("post", "experiment-runs/0/stop/")[0] == 404


@pytest.mark.parametrize("value", [0, 17, True, 2.5, "2", None, [2]])
def test_a_bad_setting_is_named_and_starts_nothing(rest, value):
    problem = {"settings": {"clients": ["clients must be a whole number from 1 to 16."]}}
    assert rest("post", START, settings={"clients": value}) == (400, problem)
    assert not ExperimentRun.objects.exists()


@pytest.mark.parametrize("body", [{"settings": {"client": 2}}, {"settings": [2]}, {"clients": 2}])
def test_a_misshapen_request_is_refused(rest, body):
    status, problem = rest("post", START, **body)
    assert (status, problem.keys()) == (400, body.keys())


def test_experiments_and_drills_take_turns(rest):
    status, run = rest("post", START, settings={"clients": 2})
    assert (status, run["state"], run["settings"]["ids_each"]) == (201, "queued", 10)
    for status, problem in (rest("post", "experiments/hot-keys/runs/"), rest("post", "runs/", source=DRILL)):
        assert (status, "the experiment counters is not over" in problem["detail"]) == (409, True)
    for _ in range(2):
        stopped = rest("post", f"experiment-runs/{run['id']}/stop/")[1]
        assert (stopped["state"], stopped["error"]) == ("stopped", "Stopped by admin.")
    status, drill = rest("post", "runs/", source=DRILL)
    assert (status, rest("post", START)[0]) == (201, 409)
    rest("post", f"runs/{drill['id']}/abort/")
    assert rest("post", START)[0] == 201


def test_only_the_newest_runs_of_each_experiment_are_kept(rest, monkeypatch):
    monkeypatch.setattr(runs, "KEPT_PER_EXPERIMENT", 2)
    ids = []
    for name in ("hot-keys", "counters", "counters", "counters"):
        ids.append(rest("post", f"experiments/{name}/runs/")[1]["id"])
        rest("post", f"experiment-runs/{ids[-1]}/stop/")
    assert [run["id"] for run in rest("get", START)[1]["results"]] == [ids[3], ids[2]]
    assert rest("get", f"experiment-runs/{ids[0]}/")[0] == 200


def test_a_result_keeps_the_order_of_its_series_and_outlasts_a_late_stop(rest, carry_out):
    run = carry_out(lambda: RESULT)
    assert (run["state"], run["conclusion"], run["facts"]) == ("finished", "So it is.", {"seen": 1})
    assert (run["figures"][0]["kind"], list(run["figures"][0]["series"])) == ("bars", ["longer", "b", "a"])
    assert rest("post", f"experiment-runs/{run['id']}/stop/")[1] == run


def test_a_run_that_was_stopped_on_its_way_shows_no_result(carry_out):
    def work():
        life.stop(ExperimentRun.objects.get(), "admin")
        return RESULT

    run = carry_out(work)
    assert (run["state"], run["figures"]) == ("stopped", [])


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (RunError("Too few zones."), "Too few zones."),
        (FaultError("It has a last copy.", "node"), "It has a last copy."),
        (CallError("Timeout", "timed out"), "failed. Timeout: timed out"),
        (KeyError("secret"), "The worker's log has it."),
    ],
)
def test_a_failure_ends_the_run_with_its_cause(carry_out, error, shown):
    def work():
        raise error

    run = carry_out(work)
    assert run["state"] == "failed"
    assert run["error"].endswith(shown)


def test_a_run_can_be_stopped_while_there_is_no_worker(rest):
    run = rest("post", START)[1]
    ExperimentRun.objects.update(state="running", seen_at=timezone.now() - timedelta(minutes=1))
    assert rest("post", f"experiment-runs/{run['id']}/stop/")[1]["state"] == "stopped"
