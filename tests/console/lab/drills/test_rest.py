"""Drills and runs over REST, with no worker to pick a run up."""

import pytest

from console.lab.drills import library
from console.lab.drills.models import Drill, Run
from console.lab.runs import life

pytestmark = pytest.mark.django_db

SOURCE = "name: mine\nseconds: 5\nworkloads: [sets]\n"


@pytest.fixture
def rest(admin_client, monkeypatch):
    monkeypatch.setattr("console.common.jobs.celery.send", lambda name: True)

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


def passed_run(rest, path, **body):
    run = Run.objects.get(id=rest("post", path, **body)[1]["id"])
    life.end(run, report=run.report | {"verdict": "passed"})
    return run.id


def last_run(client, name):
    (last,) = (row[1] for row in client.get("/drills/").context["rows"] if row[0].name == name)
    return last and last["id"]


def test_only_a_run_of_the_saved_text_is_the_drills_last_run(rest, admin_client):
    other = SOURCE.replace("5", "6")
    rest("post", "drills/", source=SOURCE)
    unsaved = passed_run(rest, "runs/", source=other)
    passed_run(rest, "runs/", source=SOURCE.replace("mine", "random"))
    assert (last_run(admin_client, "mine"), last_run(admin_client, "random")) == (None, None)
    for page in ("runs/?drill=mine", f"runs/{unsaved}/"):
        assert "Not as saved" in admin_client.get(f"/drills/{page}").text
    saved = passed_run(rest, "drills/mine/runs/")
    passed_run(rest, "runs/", source=other)
    assert last_run(admin_client, "mine") == saved
    assert [run["as_saved"] for run in rest("get", "runs/", drill="mine")[1]["results"]] == [
        False,
        True,
        False,
    ]

    rest("put", "drills/mine/", source="# A comment.\n" + SOURCE.replace("mine", "ours"))
    assert last_run(admin_client, "ours") == saved
    rest("put", "drills/ours/", source=SOURCE.replace("mine", "ours") + "objectives: {p99_ms: 1}")
    assert last_run(admin_client, "ours") is None


def test_schedules_follow_a_rename(rest):
    for name in ("mine", "taken"):
        rest("post", "drills/", source=SOURCE.replace("mine", name))
    for name in ("mine", "random"):
        rest("post", "schedules/", drill=name, every_s=60)
    assert rest("put", "drills/mine/", source=SOURCE.replace("mine", "taken"))[0] == 409
    assert rest("put", "drills/mine/", source=SOURCE.replace("mine", "ours"))[0] == 200
    assert [one["drill"] for one in rest("get", "schedules/")[1]["results"]] == ["ours", "random"]


def test_a_drill_with_a_schedule_is_not_deleted(rest):
    rest("post", "drills/", source=SOURCE)
    number = rest("post", "schedules/", drill="mine", every_s=60, enabled=False)[1]["id"]
    status, problem = rest("delete", "drills/mine/")
    assert status == 409
    assert f"schedule {number}" in problem["detail"]
    rest("patch", f"schedules/{number}/", drill="random")
    assert rest("delete", "drills/mine/")[0] == 204


def test_a_saved_drill_keeps_a_name_that_is_built_in_later(rest):
    source = SOURCE.replace("mine", "random")
    Drill.objects.create(name="random", source=source)
    assert [one.source for one in library.entries() if one.name == "random"] == [source]
    assert rest("put", "drills/random/", source=source + "seed: 1")[0] == 200
    assert library.find("random").source == source + "seed: 1"
    assert rest("delete", "drills/random/")[0] == 204
    assert library.find("random").built_in
