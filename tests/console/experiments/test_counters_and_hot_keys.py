import secrets
from contextlib import closing

import pytest

from console.drills.history import History
from console.drills.workloads.client import Client, Endpoint
from console.experiments import hot_keys
from console.experiments.counters import Drawer, race
from tests.support.faults import fault
from tests.support.tables import rest_table


@pytest.fixture
def connect(cluster):
    keys = cluster.env["AWS_ACCESS_KEY_ID"], cluster.env["AWS_SECRET_ACCESS_KEY"]
    endpoint = Endpoint(cluster.api_url, *keys, cluster.env["AWS_REGION"], ())
    return lambda: Client(endpoint, History(), 0, timeout_s=30)


@pytest.fixture
def table(cluster):
    with rest_table(cluster, pk="S") as table:
        yield table.name


def test_only_get_add_put_gives_an_id_twice(connect, table):
    assert race(connect, table, Drawer.get_add_put, 4, 3).holders[1] == 4
    for method in (Drawer.conditional_put, Drawer.atomic_add, Drawer.retried_add):
        safe = race(connect, table, method, 4, 3)
        assert (safe.duplicates, safe.skipped) == (0, 0)
        assert len(safe.holders) >= 4


def test_get_add_put_is_safe_for_one_client(connect, table):
    assert race(connect, table, Drawer.get_add_put, 1, 3).ids == [[1, 2, 3]]


def test_a_retried_add_skips_an_id_for_each_lost_answer(cluster, connect, table):
    with fault(cluster, kind="error-after-write", table=table, count=2):
        retried = race(connect, table, Drawer.retried_add, 1, 2)
    assert (retried.ids, retried.skipped, retried.calls) == ([[3, 4]], 2, 4)


def test_a_hot_key_is_throttled_and_its_shards_are_not(cluster, connect):
    table, load = f"hot-{secrets.token_hex(4)}", hot_keys.Load(bursts=1, writes=25, item_kb=150)
    assert cluster.rest("POST", "tables/", {"TableName": table, **hot_keys.TABLE})[0] == 201
    with closing(connect()) as client:
        hot = hot_keys.write_and_read(client, table, "hot", 1, load)
        sharded = hot_keys.write_and_read(client, table, "sharded", 5, load)
    cluster.rest("DELETE", f"tables/{table}/")
    assert hot.throttled["hot"] == 25 - hot.accepted["hot"] > 0
    assert (sharded.throttled.total(), sharded.accepted_by_burst) == (0, [25])
    assert sharded.read_units == 5 * hot.read_units
