"""What was stored an hour ahead of the clock is what a clock that is set back leaves behind."""

import time
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from console.cluster.faults import ending, standing
from console.cluster.models import Fault
from console.lab.drills.timeline import Timeline

pytestmark = pytest.mark.django_db


def split(starts_in_s, **fields):
    at = timezone.now() + timedelta(seconds=starts_in_s)
    return Fault.objects.create(
        kind="split", zone="a", started_at=at, ends_at=at + timedelta(minutes=5), **fields
    )


def test_a_fault_that_has_ended_does_not_return():
    fault = split(3600, end_recorded=True)
    assert not standing.in_force().exists()
    assert not standing.is_in_force(fault)


def test_a_fault_in_force_does_not_last_an_hour_longer(monkeypatch):
    ended = []
    monkeypatch.setattr(ending.launcher, "end_fault", ended.append)
    before, after = split(3600), split(0)
    ending.record_ends()
    assert (list(standing.in_force()), ended) == ([after], [before.id])


def test_an_earlier_heal_does_not_end_new_faults(settings, tmp_path):
    settings.RINGSIDE_DATA = tmp_path
    (tmp_path / "healed").write_text(f"{time.time() + 3600}")
    assert standing.is_in_force(split(0))


def test_a_drill_keeps_its_pace_and_gives_no_verdict(monkeypatch):
    origin = time.time()
    timeline = Timeline(None, SimpleNamespace(seconds=5), None, {}, origin)
    assert timeline.interference(5) == ""
    monkeypatch.setattr(time, "time", lambda: origin - 3600)
    assert timeline.now() >= 0
    assert "clock was set" in timeline.interference(5)
