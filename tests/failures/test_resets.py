"""A reset leaves the saved state or the earlier one, whatever dies meanwhile, and no other rows."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psycopg
import pytest
from botocore.exceptions import ClientError

from console.data.sandboxes.keeping import MIN_ITEMS
from tests.support.crowd import crowd
from tests.support.disks import on_node
from tests.support.dynamodb import index, key, puts, table_request
from tests.support.faults import busiest_leader, fault, nodes
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.long, pytest.mark.timeout(300)]

TABLES = ("Left", "Right")
KEYS = [f"k{number}" for number in range(20)]


@pytest.fixture(scope="module")
def started(three_nodes):
    return three_nodes


def control(cluster):
    return psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"])


def ask(cluster, query):
    with control(cluster) as connection:
        return connection.execute(query).fetchall()


def put_in_both(client, pk, mark):
    item = key(pk) | {"mark": {"S": mark}}
    client.transact_write_items(TransactItems=[{"Put": {"TableName": name, "Item": item}} for name in TABLES])


def marks(client, table, **more):
    return {
        item["pk"]["S"]: item["mark"]["S"]
        for item in client.scan(TableName=table, **more)["Items"]
        if "mark" in item
    }


def check_all_are(inside, mark):
    client = inside.client(retries={"total_max_attempts": 8})
    for table in TABLES:
        assert marks(client, table, ConsistentRead=True) == dict.fromkeys(KEYS, mark)
    wait_for(lambda: marks(client, "Left", IndexName="by-mark") == dict.fromkeys(KEYS, mark))


def mark_all(inside, mark):
    client = inside.client(retries={"total_max_attempts": 8})
    for pk in KEYS:
        put_in_both(client, pk, mark)


def post(inside, verb):
    with suppress(OSError):
        return inside.rest("POST", f"sandboxes/{inside.id}/{verb}/")[0]


@contextmanager
def saved_and_changed(cluster, padding=0):
    """With enough padding, a reset keeps the table Right and undoes its changes."""
    # The cluster is shared, and may hold rows of earlier tests.
    ((last_id,),) = ask(cluster, "SELECT nextval(pg_get_serial_sequence('tables_catalogentry', 'id'))")
    with sandbox(cluster) as inside:
        left = table_request("Left", pk="S", GlobalSecondaryIndexes=[index("by-mark", "ALL", mark="S")])
        for request in (left, table_request("Right", pk="S")):
            status, reply = inside.rest("POST", "tables/", request)
            assert status == 201, reply
        client = inside.client()
        for start in range(0, padding, 25):
            items = [key(f"pad{number}") for number in range(start, start + 25)]
            assert not client.batch_write_item(RequestItems={"Right": puts(*items)})["UnprocessedItems"]
        mark_all(inside, "saved")
        assert post(inside, "save") == 200
        mark_all(inside, "changed")
        yield inside
    wait_for(lambda: not ask(cluster, "SELECT id FROM sandboxes_annex"), 60)
    query = (
        f"SELECT 1 FROM ringside.stored_row WHERE table_id > 0 AND table_id % (1::bigint << 40) > {last_id}"
    )
    wait_for(lambda: not any(on_node(cluster, name, query) for name in nodes(cluster)), 60)


@contextmanager
def reset_held_at(inside, table):
    """Start a reset, and hold it where it first writes to this table of the control database."""
    with ThreadPoolExecutor(1) as pool, control(inside) as holder:
        holder.execute(f"LOCK TABLE {table} IN SHARE MODE")
        answer = pool.submit(post, inside, "reset")
        wait_for(
            lambda: ask(
                inside, f"SELECT 1 FROM pg_locks WHERE NOT granted AND relation = '{table}'::regclass"
            )
        )
        yield answer, holder.rollback


def kill(cluster, name):
    os.kill(wait_for(lambda: cluster.pids()[name]), signal.SIGKILL)


def test_a_reset_whose_process_is_killed_happens_whole_or_not_at_all(cluster):
    with saved_and_changed(cluster) as inside:
        # By now the new tables are full, and the swap is half done.
        with reset_held_at(inside, "tables_deletedtable") as (answer, _):
            kill(cluster, "web")
            kill(cluster, "worker")
            assert answer.result() is None
        cluster.wait_healthy()
        check_all_are(inside, "changed")
        assert post(inside, "reset") == 200
        check_all_are(inside, "saved")


def test_a_reset_outlasts_a_failover(cluster):
    with saved_and_changed(cluster) as inside:
        leader = busiest_leader(cluster)
        with (
            reset_held_at(inside, "tables_catalogentry") as (answer, let_go),
            fault(cluster, kind="crash", node=leader["name"]),
        ):
            let_go()
            assert answer.result() == 200
            check_all_are(inside, "saved")
        cluster.wait_healthy()


def test_a_large_table_is_undone_in_place_and_a_worker_finishes_if_web_is_killed(cluster):
    def table_id():
        return client.describe_table(TableName="Right")["Table"]["TableId"]

    with saved_and_changed(cluster, MIN_ITEMS) as inside:
        client = inside.client(retries={"total_max_attempts": 8})
        first_id = table_id()
        for _ in range(2):
            client.delete_item(TableName="Right", Key=key(KEYS[0]))
            put = {"Put": {"TableName": "Right", "Item": key("new") | {"mark": {"S": "new"}}}}
            client.transact_write_items(TransactItems=[put], ClientRequestToken="once")
            assert "new" in marks(client, "Right", ConsistentRead=True)
            assert post(inside, "reset") == 200
            check_all_are(inside, "saved")
            assert table_id() == first_id
            mark_all(inside, "changed")
        with reset_held_at(inside, "tables_deletedtable") as (answer, _):
            with pytest.raises(ClientError, match="ServiceUnavailable"):
                inside.client().get_item(TableName="Right", Key=key(KEYS[0]), ConsistentRead=True)
            kill(cluster, "web")
            assert answer.result() is None
        wait_for(lambda: table_id() != first_id, 60)
        check_all_are(inside, "saved")
        assert client.scan(TableName="Right", ConsistentRead=True)["Count"] == MIN_ITEMS + len(KEYS)
        cluster.wait_healthy()


@pytest.mark.parametrize("padding", [0, MIN_ITEMS])
def test_saves_and_resets_during_traffic_keep_each_transaction_whole(cluster, padding):
    with saved_and_changed(cluster, padding) as inside:

        def write(client, chance):
            put_in_both(client, chance.choice(KEYS), str(chance.random()))

        def read(client, chance):
            wanted = key(chance.choice(KEYS))
            gets = [{"Get": {"TableName": name, "Key": wanted}} for name in TABLES]
            left, right = client.transact_get_items(TransactItems=gets)["Responses"]
            assert left == right != {}

        with crowd(inside, write, read) as people:
            for verb in ("reset", "save", "reset", "reset", "save", "reset"):
                assert post(inside, verb) == 200
                people.wait_for_progress()
        client = inside.client()
        left = marks(client, "Left", ConsistentRead=True)
        assert sorted(left) == sorted(KEYS)
        assert marks(client, "Right", ConsistentRead=True) == left
        wait_for(lambda: marks(client, "Left", IndexName="by-mark") == left)


def test_a_lagging_replica_never_shows_what_came_before_a_reset(cluster):
    with saved_and_changed(cluster, MIN_ITEMS) as inside:
        node = min(nodes(cluster).values(), key=lambda one: one["leads"])
        client = inside.client(zone=node["zone"])
        with fault(cluster, kind="replica-lag", node=node["name"], delay_ms=60_000):
            assert post(inside, "reset") == 200
            put_in_both(client, KEYS[0], "too new for it")
            for table, more in (("Left", {}), ("Left", {"IndexName": "by-mark"}), ("Right", {})):
                assert marks(client, table, **more) == dict.fromkeys(KEYS, "saved")
        cluster.wait_healthy()
