"""Drills and runs over REST, with no worker to pick a run up."""

import pytest

from console.drills import library, runner, runs
from console.drills.models import Drill, Run
from console.jobs import heartbeats

pytestmark = pytest.mark.django_db

SOURCE = "name: mine\nseconds: 5\nworkloads: [sets]\n"


@pytest.fixture
def rest(admin_client, monkeypatch):
    monkeypatch.setattr(runs, "send", lambda name: True)

    def call(method, path, **body):
        response = getattr(admin_client, method)(f"/api/v1/{path}", body, content_type="application/json")
        return response.status_code, response.json() if response.content else None

    return call


def test_a_drill_is_saved_renamed_and_deleted(rest):
    assert rest("post", "drills/", source=SOURCE)[0] == 201
    assert rest("post", "drills/", source=SOURCE)[0] == 409
    assert rest("put", "drills/mine/", source=SOURCE.replace("mine", "ours"))[0] == 200
    listed = {drill["name"]: drill for drill in rest("get", "drills/")[1]["results"]}
    assert listed.keys() == {"ours", *library.built_in()}
    assert listed["ours"]["source"] == SOURCE.replace("mine", "ours")
    assert rest("delete", "drills/ours/")[0] == 204
    assert rest("get", "drills/ours/")[0] == rest("get", "drills/%00/")[0] == 404


def test_built_in_drills_cannot_be_changed(rest):
    assert rest("post", "drills/", source=SOURCE.replace("mine", "random"))[0] == 409
    assert rest("put", "drills/random/", source=SOURCE)[0] == rest("delete", "drills/random/")[0] == 400
    assert not Drill.objects.exists()


@pytest.mark.parametrize("path", ["drills/", "drills/check/", "runs/"])
def test_a_bad_file_starts_and_saves_nothing(rest, path):
    status, problem = rest("post", path, source=SOURCE + "seed: soon")
    assert (status, problem["line"]) == (400, 4)
    assert problem["detail"].startswith("Line 4: `seed` must be")
    assert not Drill.objects.exists()
    assert not Run.objects.exists()


def test_one_run_at_a_time_until_it_is_aborted(rest):
    status, run = rest("post", "runs/", source=SOURCE, seed=7)
    assert (status, run["state"], run["verdict"], run["seed"]) == (201, "queued", None, 7)
    assert rest("post", "runs/", source=SOURCE)[0] == rest("delete", f"runs/{run['id']}/")[0] == 409
    for _ in range(2):
        aborted = rest("post", f"runs/{run['id']}/abort/")[1]
        assert (aborted["state"], aborted["verdict"], aborted["summary"]) == (
            "finished",
            "unknown",
            "Aborted by admin.",
        )
    assert rest("post", "runs/", source=SOURCE + "seed: 3")[1]["seed"] == 3
    assert [len(rest("get", "runs/", drill=name)[1]["results"]) for name in ("mine", "other")] == [2, 0]


@pytest.mark.parametrize("is_heard", [True, False])
def test_a_run_is_closed_only_if_its_worker_stays_silent(rest, monkeypatch, is_heard):
    monkeypatch.setattr(heartbeats, "_LOOK_EVERY_S", 0)
    rest("post", "runs/", source=SOURCE)
    Run.objects.update(state="running")
    run = Run.objects.get()
    if is_heard:
        Run.objects.update(seen_at=run.seen_at.replace(year=2100))
    runner.tend(run, lambda: False)
    assert Run.objects.get().verdict == (None if is_heard else "unknown")
