from types import SimpleNamespace

import pytest

from console.cluster.metrics.models import Sample
from console.cluster.metrics.tally import Tally


@pytest.fixture
def clock(monkeypatch):
    """The time that the metrics see. It starts at a whole hour and moves only when `now` is set."""
    clock = SimpleNamespace(now=1_800_000_000)
    for module in ("recorder", "series", "thinning"):
        monkeypatch.setattr(f"console.cluster.metrics.{module}.time", lambda: clock.now)
    return clock


@pytest.fixture
def store(db):
    def store(seconds, *, statuses=(200,), latency_s=0.002):
        tally = Tally()
        for status in statuses:
            tally.count(status, latency_s)
        Sample.objects.bulk_create(Sample.of(tally, at=at, span_s=1) for at in seconds)

    return store
