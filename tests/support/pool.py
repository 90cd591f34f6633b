"""Clusters that one test after another may break, as a start costs more than most tests do."""

from contextlib import contextmanager, suppress

from botocore.exceptions import ClientError

from tests.support.cluster import ringside
from tests.support.faults import nodes
from tests.support.waiting import wait_for


class Pool:
    """Lends a cluster to one module at a time. Each pytest process has a pool of its own."""

    def __init__(self, start):
        self._start = start
        self._idle = {}

    @contextmanager
    def lend(self, *flags, variables=None):
        need = tuple(map(str, flags)), tuple(sorted((variables or {}).items()))
        cluster = self._idle.pop(need, None) or self._start(*flags, variables=variables)
        before = _lasting_state(cluster)
        yield cluster
        if cluster.is_running and _lasting_state(cluster) == before:
            self._idle[need] = cluster
        else:
            cluster.remove()

    def empty(self):
        while self._idle:
            self._idle.popitem()[1].remove()


def _lasting_state(cluster):
    """What a heal does not put back."""
    ring = {name: (node["zone"], node["weight"]) for name, node in nodes(cluster).items()}
    return ring, _tables(cluster), _queues(cluster)


@contextmanager
def mended(cluster, has_failed):
    """One test's turn on a cluster. The next test finds it healthy, without this one's tables and queues.

    After a failure nothing is known of the cluster, so it is thrown away, and the next test starts a new one.
    A cluster that does not recover from a test that passed is an error of that test.
    """
    if not cluster.is_running:
        cluster.start_afresh()
    is_sound = False
    try:
        cluster.wait_healthy()
        tables, queues = _tables(cluster), _queues(cluster)
        yield cluster
        if cluster.is_running and not has_failed():
            _heal(cluster)
            # A test may have revoked the key, or protected a table. Then the cluster is of no use to another.
            with suppress(ClientError):
                _delete_all_but(cluster, tables, queues)
                is_sound = True
    finally:
        if not is_sound:
            cluster.remove()


def _heal(cluster):
    # The command is slower, but needs neither `web` nor the control database.
    is_whole = all(one["state"] == "running" for one in cluster.ask_launcher("status")["processes"])
    with suppress(OSError):
        if is_whole and cluster.rest("POST", "faults/heal/")[0] == 204:
            cluster.wait_healthy()
            return
    ringside("heal", "--data", cluster.data)
    cluster.wait_healthy()


def _delete_all_but(cluster, tables, queues):
    client = cluster.client(retries={"total_max_attempts": 5})
    for name in _tables(cluster) - tables:
        # Its test may have begun to delete it.
        with suppress(client.exceptions.ResourceNotFoundException, client.exceptions.ResourceInUseException):
            client.delete_table(TableName=name)
    for url in _queues(cluster) - queues:
        cluster.client(service="sqs").delete_queue(QueueUrl=url)
    wait_for(lambda: _tables(cluster) <= tables, 60, interval_s=0.1)


def _tables(cluster):
    names = cluster.client(retries={"total_max_attempts": 8}).list_tables()["TableNames"]
    return {name for name in names if not name.startswith("ringside.")}


def _queues(cluster):
    return set(cluster.client(service="sqs").list_queues().get("QueueUrls", ()))
