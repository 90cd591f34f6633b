"""The verdict on a cluster whose nodes and ranges are all well."""

import asyncio
import time

import pytest

from console.cluster.control import presence
from console.cluster.health import surveys
from console.cluster.models import HealthReport
from console.common.database import in_control_database
from console.common.loops import running
from console.launcher import commands

WELL = {
    "unavailable": 0,
    "under_replicated": 0,
    "full_disk": None,
    "zones": [{"name": "a", "works": True}],
    "nodes": [{"name": "n1", "state": "live"}],
    "ranges": [{"id": 0, "replicas": [{"role": "leader", "state": "current"}]}],
}


@pytest.mark.parametrize(
    ("dead", "full_disk", "state", "words"),
    [
        (None, None, "healthy", "Every node is live"),
        ("api", None, "unavailable", "No api process"),
        ("engine", None, "degraded", "No engine process"),
        ("worker", None, "degraded", "No worker process"),
        (None, "It is full.", "degraded", "writes are refused"),
    ],
)
def test_it_is_healthy_only_if_everything_runs(db, monkeypatch, dead, full_disk, state, words):
    HealthReport.objects.create(document=WELL | {"observed_at": time.time(), "full_disk": full_disk})
    monkeypatch.setattr(presence, "count_by_role", lambda: {one: int(one != dead) for one in presence.ROLES})
    report = surveys.recent()
    assert report["state"] == state
    assert words in report["reason"]


async def until_counted(**wanted):
    async with asyncio.timeout(60):
        while await in_control_database(presence.count_by_role) != dict.fromkeys(presence.ROLES, 0) | wanted:  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@pytest.mark.django_db
async def test_processes_count_while_they_run_and_not_once_they_fall_silent(monkeypatch):
    async with running(presence.show("api"), presence.show("api"), presence.show("worker")):
        await until_counted(api=2, worker=1)
    await until_counted()
    monkeypatch.setattr(presence, "SILENCE_S", 1)
    monkeypatch.setattr(presence, "PING_S", 3600)
    monkeypatch.setattr(presence, "RECONNECT_S", 3600)
    async with running(presence.show("engine")):
        await until_counted(engine=1)
        await until_counted()


@pytest.mark.parametrize(("has_web", "word"), [(True, "Healthy"), (False, "Degraded")])
def test_the_launcher_knows_of_web_too(monkeypatch, has_web, word):
    monkeypatch.setattr("console.cluster.health.surveys.recent", lambda: {"state": "healthy", "reason": ""})
    assert commands._verdict(has_web=has_web).startswith(word)
