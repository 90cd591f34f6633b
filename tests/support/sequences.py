"""Sequences through the REST API, and clients that retry with their keys."""

import secrets
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

from storeengine.items.stored import StoredItem
from storeengine.sequences.records import TABLE, counter_key
from storeengine.sequences.restoring import as_restored
from tests.support.waiting import wait_for

CLIENTS = 16


@contextmanager
def sequence(cluster, **settings):
    name = f"s-{secrets.token_hex(4)}"
    status, created = cluster.rest("POST", "sequences/", {"name": name, **settings})
    assert status == 201, created
    yield name
    cluster.rest("DELETE", f"sequences/{name}/")


def leader_of(cluster, name):
    holders = cluster.rest("POST", f"tables/{TABLE}/inspect/", {"Key": counter_key(name)})[1]["nodes"]
    return next(holder["node"] for holder in holders if holder["role"] == "leader")


class Takers:
    """`numbers` is by key, and `statuses` counts every answer."""

    def __init__(self, cluster, name):
        self.numbers = {}
        self.statuses = Counter()
        self._cluster = cluster
        self._name = name

    def take(self, key):
        def attempt():
            path = f"sequences/{self._name}/next/"
            status, reply = self._cluster.rest("POST", path, {"idempotency_key": key})
            assert status in (200, 500, 503), reply
            self.statuses.update([status])
            return status == 200 and reply

        number = wait_for(attempt, 120)["number"]
        assert self.numbers.setdefault(key, number) == number

    @contextmanager
    def taking(self, keys):
        with ThreadPoolExecutor(CLIENTS) as threads:
            takes = threads.map(self.take, keys)
            yield
            list(takes)

    def assert_none_twice_or_skipped(self, total):
        assert sorted(self.numbers.values()) == list(range(1, total + 1))
        assert self._cluster.rest("GET", f"sequences/{self._name}/")[1]["next"] == total + 1


def pause(cluster, name):
    """Leave a sequence as a restore would."""
    client = cluster.client()
    item = client.get_item(TableName=TABLE, Key=counter_key(name), ConsistentRead=True)["Item"]
    restored = as_restored(SimpleNamespace(name=TABLE), StoredItem.of(item, 0))
    client.put_item(TableName=TABLE, Item=restored.decode())
