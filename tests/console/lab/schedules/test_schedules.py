import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from console.access.audit.models import Entry
from console.lab.drills import casting
from console.lab.drills.models import Run
from console.lab.drills.roles import Cast
from console.lab.runs import life
from console.lab.schedules.deliveries import deliver_next
from console.lab.schedules.firing import PATIENCE, fire_due
from console.lab.schedules.models import Firing, Schedule
from tests.support.runs import make_run
from tests.support.webhooks import SECRET

pytestmark = pytest.mark.django_db

HOUR = timedelta(hours=1)


@pytest.fixture(autouse=True)
def no_cluster(monkeypatch):
    monkeypatch.setattr("console.common.jobs.celery.send", lambda name: True)
    monkeypatch.setattr(casting, "cast", lambda seed: Cast({"n1": "a", "n2": "b", "n3": "c"}, None))


@pytest.fixture
def call(admin_client):
    def call(method, path="", **body):
        return getattr(admin_client, method)(
            f"/api/v1/schedules/{path}", body, content_type="application/json"
        )

    return call


def due_schedule(**settings):
    return Schedule.objects.create(
        **{"drill": "leader-crash", "every_s": 3600, "next_at": timezone.now()} | settings
    )


def finish(verdict):
    run = Run.objects.first()
    life.end(run, report=run.report | {"verdict": verdict, "summary": "So it went."})


def test_a_schedule_is_made_changed_paused_and_deleted_without_showing_its_secret(call, hook):
    made = call("post", drill="leader-crash", cron="0 3 * * *", time_zone="Asia/Tokyo", webhook_url=hook.url)
    path = f"{made.json()['id']}/"
    assert made.json()["next_at"].endswith("T18:00:00Z")
    assert call("patch", path, every_s=60).json()["cron"] == ""
    assert call("patch", path, enabled=False).json()["next_at"] is None
    assert call("post", f"{path}test/").json() == {"delivered": True, "outcome": "It answered 200."}
    assert SECRET not in made.text + call("get").text + call("get", path).text
    assert [call("delete", path).status_code for _ in range(2)] == [204, 404]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"drill": "nothing"}, "no drill named"),
        ({"cron": "@daily"}, "either"),
        ({"every_s": None}, "either"),
        ({"every_s": 59}, "60"),
        ({"every_s": None, "cron": "0 0 30 2 *"}, "never"),
        ({"time_zone": "Nowhere"}, "no such time zone"),
        ({"webhook_url": "no-scheme"}, "http://"),
        ({"webhook_url": "http://"}, "host"),
        ({"webhook_url": "two words"}, "spaces"),
        ({"webhook": ""}, "no such member"),
    ],
)
def test_bad_settings_are_refused(call, settings, cause):
    reply = call("post", **{"drill": "leader-crash", "every_s": 60} | settings)
    assert (reply.status_code, Schedule.objects.count()) == (400, 0)
    assert cause in reply.text


def test_missed_times_fire_once_and_the_interval_keeps_its_beat():
    schedule = due_schedule()
    fire_due(schedule.next_at - timedelta(seconds=1))
    assert not Run.objects.exists()
    fire_due(schedule.next_at + 5.5 * HOUR)
    assert Firing.objects.get().run == Run.objects.get()
    assert list(Entry.objects.values_list("via", "action")) == [("schedule", "run.start")]
    assert Schedule.objects.get().next_at == schedule.next_at + 6 * HOUR


def test_it_waits_for_another_run_and_then_says_that_it_was_skipped(hook):
    make_run()
    due_at = due_schedule(webhook_url=hook.url).next_at
    fire_due(due_at + PATIENCE / 2)
    assert not Firing.objects.exists()
    fire_due(due_at + PATIENCE)
    assert "at a time" in Firing.objects.get().skipped
    assert deliver_next(due_at + PATIENCE)
    assert (hook.bodies[0]["event"], hook.bodies[0]["verdict"]) == ("skipped", "unknown")


@pytest.mark.parametrize(
    ("verdict", "told"), [("passed", []), ("failed", ["failed"]), ("unknown", ["unknown"])]
)
def test_a_webhook_can_be_spared_the_runs_that_pass(hook, verdict, told):
    now = due_schedule(webhook_url=hook.url, notify="unless_passed").next_at
    fire_due(now)
    assert not deliver_next(now)
    finish(verdict)
    assert [deliver_next(now), deliver_next(now + HOUR)] == [True, False]
    assert [body["run"]["verdict"] for body in hook.bodies] == told


def test_a_failing_webhook_is_tried_three_times_and_its_outcome_is_shown(call, hook):
    hook.status = 503
    now = due_schedule(webhook_url=hook.url).next_at
    fire_due(now)
    finish("passed")
    assert [deliver_next(now + hours * HOUR) for hours in (0, 0, 1, 2, 3)] == [True, False, True, True, False]
    last = call("get").json()["results"][0]["last"]
    assert (last["verdict"], last["delivery"], last["delivery_outcome"]) == (
        "passed",
        "failed",
        "It answered 503.",
    )


@pytest.mark.django_db(transaction=True)
def test_several_workers_fire_once_and_tell_once(hook):
    # A drill that is gone, so that the rule of one run at a time cannot hide a second firing.
    now = due_schedule(drill="gone", webhook_url=hook.url).next_at
    together = threading.Barrier(4)

    def work(_):
        try:
            for step in (fire_due, deliver_next):
                together.wait(60)
                step(now)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as workers:
        list(workers.map(work, range(4)))
    assert (Firing.objects.count(), len(hook.bodies)) == (1, 1)


@pytest.mark.parametrize("timing", [{"every_s": 3600}, {"every_s": None, "cron": "@hourly"}])
def test_a_schedule_follows_a_clock_that_is_set_back(timing):
    now = timezone.now().replace(minute=0, second=0, microsecond=0)
    schedule = due_schedule(next_at=now + HOUR, **timing)
    fire_due(now - timedelta(seconds=5))
    schedule.refresh_from_db()
    assert schedule.next_at == now + HOUR
    fire_due(now - 1000 * HOUR)
    schedule.refresh_from_db()
    assert schedule.next_at == now - 999 * HOUR


def test_a_webhook_is_not_put_off_by_a_clock_that_is_set_back():
    now = timezone.now()
    Firing.objects.create(schedule=due_schedule(), due_at=now, attempt_at=now, delivery="pending")
    assert not deliver_next(now - timedelta(seconds=30))
    assert deliver_next(now - HOUR)


def test_a_stale_form_does_not_replace_another_webhook_on_the_same_host(call):
    first, theirs, mine = (f"http://127.0.0.1:9/{secret}" for secret in ("s3cret-1", "s3cret-2", "s3cret-3"))
    made = call("post", drill="leader-crash", every_s=60, webhook_url=first).json()
    path, seen = f"{made['id']}/", {"webhook_url": made["webhook_version"]}
    assert [call("patch", path, webhook_url=theirs, seen=seen).status_code for _ in range(2)] == [200, 200]
    refused = call("patch", path, webhook_url=mine, seen=seen)
    assert (refused.status_code, Schedule.objects.get().webhook_url) == (409, theirs)
    assert "s3cret" not in refused.text + call("get", path).text
    assert call("patch", path, webhook_url=mine, seen=refused.json()["theirs"]).status_code == 200
