from datetime import UTC, datetime, timedelta

import pytest
from celery import Celery

from console.jobs.schedule import MemoryScheduler


def test_the_schedule_sleeps_until_a_job_is_due(monkeypatch):
    with Celery(set_as_current=False, fixups=[]) as app:
        moment = datetime(2026, 1, 1, tzinfo=UTC)
        monkeypatch.setattr(app, "now", lambda: moment)
        app.conf.update(beat_schedule={"job": {"task": "job", "schedule": 2}}, result_expires=None)
        scheduler = MemoryScheduler(app)
        assert scheduler.tick() == pytest.approx(2, abs=1e-4)
        moment += timedelta(seconds=1.995)
        assert scheduler.tick() == pytest.approx(0.005, abs=1e-4)
