import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from console.cluster.metrics import thinning
from console.cluster.metrics.models import Sample
from console.cluster.metrics.series import series


def test_old_seconds_become_minutes(clock, store):
    store(range(clock.now - 7200, clock.now - 7080))
    store([clock.now - 5])
    thinning.thin()
    assert list(Sample.objects.order_by("at").values_list("at", "span_s", "requests")) == [
        (clock.now - 7200, 60, 60),
        (clock.now - 7140, 60, 60),
        (clock.now - 5, 1, 1),
    ]


@pytest.mark.parametrize("window_s", [3600, 3601, 24 * 3600])
def test_charts_do_not_change(clock, store, window_s):
    clock.now += 60
    store(range(clock.now - 5000, clock.now, 7), statuses=[200, 400])
    store(range(clock.now - 5000, clock.now, 11), statuses=[503], latency_s=2)
    before = series(window_s)
    thinning.thin()
    assert Sample.objects.filter(span_s=60).exists()
    assert series(window_s) == before


def test_old_minutes_are_dropped(clock, store):
    oldest = clock.now - thinning.MINUTES_KEPT_S
    store([oldest - 1, oldest])
    thinning.thin()
    assert [sample.at for sample in Sample.objects.all()] == [oldest]


@pytest.mark.django_db(transaction=True)
def test_runs_at_once_keep_totals(clock, store, monkeypatch):
    monkeypatch.setattr(thinning, "_BATCH_SAMPLES", 50)
    store(range(clock.now - 9000, clock.now - 7000), statuses=[200, 400, 500])
    before = Sample.objects.tallies(60)
    together = threading.Barrier(4)

    def thin(_):
        together.wait()
        try:
            thinning.thin()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(thin, range(4)))
    assert not Sample.objects.filter(span_s=1).exists()
    assert Sample.objects.tallies(60) == before


def test_seconds_from_before_the_clock_was_set_back_are_dropped(clock, store):
    store([clock.now + 2, clock.now + 3600])
    thinning.thin()
    assert [sample.at for sample in Sample.objects.all()] == [clock.now + 2]
