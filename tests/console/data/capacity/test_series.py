from itertools import product
from types import SimpleNamespace

import pytest

from console.cluster.catalog.tables import entries
from console.cluster.metrics.thinning import MINUTES_KEPT_S, SECONDS_KEPT_S
from console.data.capacity import provisions, thinning
from console.data.capacity.explanations import explain
from console.data.capacity.models import Provision, UsageSample
from console.data.capacity.series import table_metrics
from storeengine.capacity.limits import Cause, Direction
from tests.support.capacity import Process, by_colour, table_of

pytestmark = pytest.mark.django_db

TABLE = table_of(100, "strict", indexes=(by_colour(2),))


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=1_800_000_000)
    for module in (
        "data.capacity.provisions",
        "data.capacity.series",
        "data.capacity.thinning",
        "cluster.metrics.series",
        "cluster.metrics.thinning",
    ):
        monkeypatch.setattr(f"console.{module}.time", lambda: clock.now)
    return clock


def record_three_puts(at):
    """The index has room for two."""
    process = Process()
    for partition in "aab":
        process.put(TABLE, partition, colour="red")
    UsageSample.objects.bulk_create(
        UsageSample.of(lane, usage, at=at, span_s=1) for lane, usage in process.throttler.take_usage().items()
    )


def test_processes_add_up_and_the_cause_is_named(clock):
    for _ in range(2):
        record_three_puts(clock.now - 2)
    metrics = table_metrics(TABLE, 60)
    table, index = metrics["sources"]
    assert (table["write"]["consumed"][-2:], table["write"]["throttled"][-1]) == ([0, 4], 0)
    assert (index["write"]["consumed"][-1], index["write"]["throttled"][-1]) == (4, 2)
    [throttle] = metrics["throttles"]
    assert (throttle["index"], throttle["count"], throttle["last_at"]) == ("by-colour", 2, clock.now - 2)
    assert [(load["key"], load["write_units"]) for load in metrics["hot_keys"]] == [
        ({"pk": {"S": "a"}}, 4),
        ({"colour": {"S": "red"}}, 4),
    ]


def test_idle_steps_show_what_was_provisioned_then(clock):
    for units in (5, 5, 9, None):
        provisions.record([table_of(units)])
        clock.now += 1
    clock.now += 1
    assert table_metrics(table_of(), 60)["sources"][0]["read"]["provisioned"][-5:] == [None, 5, 5, 9, None]
    assert Provision.objects.count() == 3


def test_thinning_keeps_the_totals_and_then_drops_them(clock):
    for ago_s in (10, 20, 70):
        record_three_puts(clock.now - ago_s)
    clock.now += SECONDS_KEPT_S + 60
    before = table_metrics(TABLE, 6 * 3600)
    thinning.thin()
    assert sorted(UsageSample.objects.values_list("span_s", "hot_keys")) == [(60, [])] * 4
    after = table_metrics(TABLE, 6 * 3600)
    assert (after["sources"], after["throttles"][0]["count"]) == (before["sources"], 3)
    clock.now += MINUTES_KEPT_S
    thinning.thin()
    assert not UsageSample.objects.exists()


def test_thinning_keeps_only_the_provision_in_force(clock):
    table_id = entries.create(table_of(1).definition).id
    for units in (1, 2):
        provisions.record([table_of(units, table_id=table_id), table_of(7, table_id=table_id + 1)])
    clock.now += MINUTES_KEPT_S + 1
    thinning.thin()
    assert list(Provision.objects.values_list("storage_id", "read_units")) == [(table_id, 2)]


def test_every_cause_has_words_of_its_own():
    cases = list(product((None, by_colour()), Cause))
    assert len({explain(index, Direction.WRITE, cause)["explanation"] for index, cause in cases}) == len(
        cases
    )
