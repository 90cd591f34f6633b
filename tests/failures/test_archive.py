"""A cluster is saved under load while a node crashes, and restored into another. The tests share the two."""

import secrets
import signal
import subprocess
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import count
from types import SimpleNamespace

import psycopg
import pytest
from botocore.exceptions import ClientError

from console.archive.parts import Items, TableHead, Withdrawal, read_parts
from console.designer.model.documents import to_document
from pytest_ringside.throwaway import clean_environment
from tests.support.cluster import RINGSIDE, ringside
from tests.support.crowd import crowd
from tests.support.designs import notes
from tests.support.drill_runs import finished, start
from tests.support.dynamodb import index, key, puts, table_request
from tests.support.faults import busiest_leader, fault, set_fault
from tests.support.streams import Consumer, stream_of
from tests.support.tables import EVERY_TYPE, RestTable
from tests.support.waiting import wait_for
from tests.wire.test_sqs import receive
from tests.wire.test_sqs_fifo import send

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]

UNTHROTTLED = {"Key": "ringside:throttling", "Value": "off"}
LEADERLESS = {"Key": "ringside:mode", "Value": "leaderless"}
DRILL = "name: mine\nseconds: 5\nworkloads: [sets]\n"
SHARED_CART = key("shared")
UNCHANGING = ("designs/", "drills/", "runs/", "schedules/", "backups/")


def created(cluster, path, **body):
    status, reply = cluster.rest("POST", path, body)
    assert status in (200, 201, 202), reply
    return reply


def scan(cluster, table, **request):
    pages = cluster.client().get_paginator("scan").paginate(TableName=table, **request)
    items = [item for page in pages for item in page["Items"]]
    return sorted(items, key=lambda item: (item["pk"]["S"], item.get("sk", {}).get("N")))


def create_table(cluster, name, *tags, **members):
    client = cluster.client()
    client.create_table(**table_request(name, Tags=[UNTHROTTLED, *tags], **members))
    client.get_waiter("table_exists").wait(TableName=name, WaiterConfig={"Delay": 0.1, "MaxAttempts": 600})


def fill(cluster, table, items):
    client = cluster.client()
    for first in range(0, len(items), 25):
        reply = client.batch_write_item(RequestItems={table: puts(*items[first : first + 25])})
        assert not reply["UnprocessedItems"]


def add_tables(cluster):
    indexes = {
        "GlobalSecondaryIndexes": [index("by-colour", ["rank"], colour="S")],
        "LocalSecondaryIndexes": [index("by-rank", pk="S", rank="N")],
    }
    create_table(cluster, "bulk", pk="S", sk="N", **indexes, **stream_of())
    # One partition takes several reads, and its random bytes are more than a pipe holds.
    large = [key("large", n) | {"noise": {"B": secrets.token_bytes(30_000)}} for n in range(100)]
    small = [
        key(f"p{n % 90}", n) | {"colour": {"S": "rgb"[n % 3]}, "rank": {"N": str(-n)}} for n in range(900)
    ]
    fill(cluster, "bulk", large + small)
    RestTable(cluster, "bulk").put(key("types", 0) | EVERY_TYPE)
    for name in ("doomed", "ledger"):
        create_table(cluster, name, pk="S", sk="N")
    create_table(cluster, "carts", LEADERLESS, pk="S")
    carts = RestTable(cluster, "carts")
    carts.put(*(SHARED_CART | {"from": {"S": device}} for device in ("phone", "laptop")), key("deleted"))
    carts.call("delete", Key=key("deleted"))


def add_queues(cluster):
    sqs = cluster.client(service="sqs")
    dead = sqs.create_queue(QueueName="dead")["QueueUrl"]
    arn = sqs.get_queue_attributes(QueueUrl=dead, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    policy = {"RedrivePolicy": f'{{"deadLetterTargetArn": "{arn}", "maxReceiveCount": 5}}'}
    sqs.create_queue(QueueName="jobs", Attributes=policy, tags={"team": "a"})
    for body, hidden_s in {"in flight": 43200, "tried": 0}.items():
        sqs.send_message(QueueUrl=dead, MessageBody=body)
        assert sqs.receive_message(QueueUrl=dead, VisibilityTimeout=hidden_s, WaitTimeSeconds=10)["Messages"]
    fifo = sqs.create_queue(QueueName="orders.fifo", Attributes={"FifoQueue": "true"})["QueueUrl"]
    for body in ("a1", "a2", "b1", "b2"):
        send(sqs, fifo, body)
    assert receive(sqs, fifo, 20, VisibilityTimeout=43200)[0]["Body"] == "a1"


def add_records(cluster):
    created(cluster, "designs/", design=to_document(notes()))
    created(cluster, "drills/", source=DRILL)
    finished(cluster, start(cluster, DRILL))
    created(cluster, "schedules/", drill="mine", every_s=86400, enabled=False)
    created(cluster, "sequences/", name="invoices", start=1000)
    created(cluster, "sequences/invoices/next/", idempotency_key="first")
    created(cluster, "users/", username="ada", password=secrets.token_hex(), role="viewer")
    return created(cluster, "tokens/", name="ci", user="ada")["token"]


def add_backup(cluster):
    client = cluster.client()
    arn = client.create_backup(TableName="bulk", BackupName="nightly")["BackupDetails"]["BackupArn"]

    def status():
        return client.describe_backup(BackupArn=arn)["BackupDescription"]["BackupDetails"]["BackupStatus"]

    wait_for(lambda: status() == "AVAILABLE", 120)
    return arn


class Writers:
    """Each notes a write once it is acknowledged."""

    def __init__(self, cluster):
        self.acknowledged = []
        self.all = (self.put, self.transact, self.delete, self.add, self.put_cart, self.send)
        self._numbers = count()
        self._sqs = cluster.client(service="sqs")
        self._jobs = self._sqs.get_queue_url(QueueName="jobs")["QueueUrl"]

    def put(self, client, _):
        name = f"put{next(self._numbers)}"
        client.put_item(TableName="ledger", Item=key(name, 0))
        self.acknowledged.append(("present", name))

    def transact(self, client, _):
        names = [f"{side}{next(self._numbers)}" for side in ("debit", "credit")]
        client.transact_write_items(
            TransactItems=[{"Put": {"TableName": "ledger", "Item": key(name, 0)}} for name in names]
        )
        self.acknowledged += [("present", name) for name in names]

    def delete(self, client, _):
        name = f"gone{next(self._numbers)}"
        client.put_item(TableName="ledger", Item=key(name, 0))
        client.delete_item(TableName="ledger", Key=key(name, 0))
        self.acknowledged.append(("absent", name))

    def add(self, client, _):
        one = {"UpdateExpression": "ADD n :one", "ExpressionAttributeValues": {":one": {"N": "1"}}}
        client.update_item(TableName="ledger", Key=key("counter", 0), **one)
        self.acknowledged.append(("added", ""))

    def put_cart(self, client, _):
        name = f"cart{next(self._numbers)}"
        client.put_item(TableName="carts", Item=key(name))
        self.acknowledged.append(("cart", name))

    def send(self, _, __):
        body = f"job{next(self._numbers)}"
        self._sqs.send_message(QueueUrl=self._jobs, MessageBody=body)
        self.acknowledged.append(("sent", body))


@contextmanager
def command(*arguments, **streams):
    """It is awaited at the end, unless the test has failed: it may be blocked by the test."""
    with subprocess.Popen([*RINGSIDE, *map(str, arguments)], env=clean_environment(), **streams) as process:
        try:
            yield process
        except BaseException:
            process.kill()
            raise


@pytest.fixture(scope="module")
def saved(start_cluster, tmp_path_factory):
    cluster = start_cluster("--no-demo", "--nodes", 4)
    add_tables(cluster)
    add_queues(cluster)
    saved = SimpleNamespace(token=add_records(cluster), backup=add_backup(cluster), env=cluster.env)
    saved.path = tmp_path_factory.mktemp("archive") / "cluster.ringside"
    saved.bulk = {name: scan(cluster, "bulk", IndexName=name) for name in ("by-colour", "by-rank")}
    saved.items = scan(cluster, "bulk")
    saved.description = cluster.client().describe_table(TableName="bulk")["Table"]
    saved.lists = {path: cluster.rest("GET", path) for path in UNCHANGING}
    writers = Writers(cluster)
    with crowd(cluster, *writers.all) as people:
        people.wait_for_progress(60)
        saved.acknowledged = list(writers.acknowledged)
        with command("backup", "-", "--data", cluster.data, stdout=subprocess.PIPE) as backup:
            # The full pipe now holds it inside the first table, while the cluster changes under it.
            start_of_file = backup.stdout.read(1 << 20)
            cluster.client().delete_table(TableName="doomed")
            cluster.client().update_table(TableName="ledger", **stream_of())
            wait_for(lambda: "doomed" not in cluster.client().list_tables()["TableNames"])
            people.wait_for_progress()
            with fault(cluster, kind="crash", node=busiest_leader(cluster)["name"]):
                saved.path.write_bytes(start_of_file + backup.stdout.read())
        assert backup.returncode == 0
    cluster.remove()
    return saved


@pytest.fixture(scope="module")
def empty(saved, start_cluster):
    return start_cluster("--no-demo", "--nodes", 3)


def control(cluster, query):
    with psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"]) as connection:
        return connection.execute(query).fetchall()


def item_rows(cluster):
    """On one node, which holds every range."""
    with psycopg.connect(control(cluster, "SELECT url FROM cluster_node")[0][0]) as connection:
        (rows,) = connection.execute("SELECT count(*) FROM ringside.stored_row WHERE table_id > 0").fetchone()
    return rows


def assert_looks_empty(cluster):
    assert cluster.client().list_tables()["TableNames"] == []
    assert cluster.rest("GET", "designs/")[1]["results"] == []
    assert control(cluster, "SELECT username FROM auth_user") == [("admin",)]


def test_damage_at_the_very_end_is_refused_before_anything_changes(saved, empty, tmp_path):
    data = bytearray(saved.path.read_bytes())
    data[-100] ^= 1
    (tmp_path / "damaged").write_bytes(data)
    done = ringside("restore", tmp_path / "damaged", "--data", empty.data)
    assert done.returncode == 1
    assert done.stderr.endswith("fails its checksum. Nothing was restored.\n")
    assert_looks_empty(empty)
    assert control(empty, "SELECT is_called FROM tables_catalogentry_id_seq") == [(False,)]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_restore_that_is_ended_shows_nothing(saved, empty, ending):
    with psycopg.connect(empty.settings["RINGSIDE_CONTROL_URL"]) as blocker:
        # It cannot finish while it cannot write this.
        blocker.execute("LOCK TABLE designs_saveddesign IN SHARE MODE")
        with command("restore", saved.path, "--data", empty.data) as restore:
            wait_for(lambda: item_rows(empty) or restore.poll() is not None, 120)
            second = ringside("restore", saved.path, "--data", empty.data)
            restore.send_signal(ending)
    assert restore.returncode == (130 if ending == signal.SIGTERM else -ending)
    assert second.stderr.startswith("Another restore is filling this cluster.")
    assert_looks_empty(empty)
    if ending == signal.SIGTERM:
        wait_for(lambda: item_rows(empty) == 0, 120, interval_s=0.5)


@pytest.fixture(scope="module")
def restored(saved, empty):
    """From a pipe, while a node crashes and returns."""
    reserved = "SELECT coalesce(max(id), 0) FROM archive_reservation"
    left_over = control(empty, reserved)
    with command("restore", "-", "--data", empty.data, stdin=subprocess.PIPE) as restore:
        restore.stdin.write(saved.path.read_bytes())
        restore.stdin.close()
        wait_for(lambda: control(empty, reserved) > left_over or restore.poll() is not None, 120)
        set_fault(empty, kind="crash", node="n2", seconds=2)
    empty.wait_healthy()
    assert restore.returncode == 0
    assert control(empty, "SELECT * FROM archive_reservation") == []
    return empty


def acknowledged(saved, kind):
    names = {name for one, name in saved.acknowledged if one == kind}
    assert len(names) >= 60
    return names


def test_every_write_that_was_acknowledged_before_is_there(saved, restored):
    ledger = {item["pk"]["S"]: item for item in scan(restored, "ledger", ConsistentRead=True)}
    assert acknowledged(saved, "present") <= ledger.keys()
    assert acknowledged(saved, "absent").isdisjoint(ledger)
    assert sum(name.startswith("debit") for name in ledger) == sum(
        name.startswith("credit") for name in ledger
    )
    assert int(ledger["counter"]["n"]["N"]) >= saved.acknowledged.count(("added", ""))
    assert acknowledged(saved, "cart") <= {item["pk"]["S"] for item in scan(restored, "carts")}


def test_every_message_is_delivered_once(saved, restored):
    sqs, bodies = restored.client(service="sqs"), Counter()
    url = sqs.get_queue_url(QueueName="jobs")["QueueUrl"]
    options = {"MaxNumberOfMessages": 10, "WaitTimeSeconds": 2, "VisibilityTimeout": 900}
    while messages := sqs.receive_message(QueueUrl=url, **options).get("Messages"):
        bodies.update(message["Body"] for message in messages)
    assert acknowledged(saved, "sent") <= bodies.keys()
    assert set(bodies.values()) == {1}
    assert sqs.list_queue_tags(QueueUrl=url)["Tags"] == {"team": "a"}


def test_a_fifo_queue_keeps_its_order_its_blocked_group_and_its_ids(restored):
    sqs = restored.client(service="sqs")
    url = sqs.get_queue_url(QueueName="orders.fifo")["QueueUrl"]
    for body in ("b1", "b3"):
        send(sqs, url, body)
    assert [one["Body"] for one in receive(sqs, url, 20, MaxNumberOfMessages=10)] == ["b1", "b2", "b3"]


def test_messages_keep_their_counts_and_timeouts(restored):
    sqs = restored.client(service="sqs")
    url = sqs.get_queue_url(QueueName="dead")["QueueUrl"]
    assert len(sqs.list_dead_letter_source_queues(QueueUrl=url)["queueUrls"]) == 1
    options = {"AttributeNames": ["All"], "WaitTimeSeconds": 10, "VisibilityTimeout": 43200}
    (message,) = sqs.receive_message(QueueUrl=url, **options)["Messages"]
    assert (message["Body"], message["Attributes"]["ApproximateReceiveCount"]) == ("tried", "2")

    def in_flight():
        counts = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
        return counts["ApproximateNumberOfMessagesNotVisible"]

    wait_for(lambda: in_flight() == "2")


def test_a_table_is_as_it_was_and_goes_on_working(saved, restored):
    client = restored.client()
    assert scan(restored, "bulk", ConsistentRead=True) == saved.items
    assert {name: scan(restored, "bulk", IndexName=name) for name in saved.bulk} == saved.bulk
    description = client.describe_table(TableName="bulk")["Table"]
    same = ("TableId", "TableStatus", "CreationDateTime", "KeySchema", "StreamSpecification")
    assert [description[name] for name in same] == [saved.description[name] for name in same]
    assert description["LatestStreamArn"] != saved.description["LatestStreamArn"]

    client.delete_item(TableName="bulk", Key=key("p0", 0))
    assert [record["eventName"] for record in Consumer(restored, "bulk").wait_for(1)] == ["REMOVE"]
    wait_for(lambda: scan(restored, "bulk", IndexName="by-colour") == saved.bulk["by-colour"][1:])


def test_a_table_that_was_deleted_meanwhile_is_left_out(saved, restored):
    with saved.path.open("rb") as source:
        parts = [part for part in read_parts(source) if not isinstance(part, Items)]
    (head,) = (one for one in parts if isinstance(one, TableHead) and one.definition.name == "doomed")
    assert Withdrawal(head.id) in parts
    assert restored.client().list_tables()["TableNames"] == ["bulk", "carts", "ledger", "ringside.sequences"]


def test_siblings_survive_and_can_be_resolved(restored):
    carts = RestTable(restored, "carts")
    read = carts.call("get", Key=SHARED_CART)
    assert {version["Item"]["from"]["S"] for version in read["versions"]} == {"phone", "laptop"}
    carts.call("put", Item=SHARED_CART, context=read["context"])
    assert carts.call("get", Key=SHARED_CART)["versions"] == [{"Item": SHARED_CART}]
    assert carts.call("get", Key=key("deleted"))["versions"] == []


def test_designs_drills_and_sequences_are_there(saved, restored):
    assert {path: restored.rest("GET", path) for path in UNCHANGING} == saved.lists
    again = created(restored, "sequences/invoices/next/", idempotency_key="first")
    assert again == {"replayed": True, "number": 1000}
    assert restored.rest("POST", "sequences/invoices/next/")[0] == 409
    created(restored, "sequences/invoices/resume/", next=2000)
    assert created(restored, "sequences/invoices/next/")["number"] == 2000


def test_old_credentials_work_once_they_are_enabled(saved, restored):
    def statuses():
        return [
            restored.rest("GET", "me/", token=one)[0] for one in (saved.token, saved.env["RINGSIDE_TOKEN"])
        ]

    def old_key_works():
        with pytest.MonkeyPatch.context() as patch, suppress(ClientError):
            patch.setattr(restored, "env", saved.env)
            return "bulk" in restored.client().list_tables()["TableNames"]
        return False

    assert (statuses(), old_key_works()) == ([401, 401], False)
    listed = ringside("enable", "--data", restored.data).stdout.splitlines()
    flags = [word for line in listed if "ada" in line for word in line.split()[:2]]
    done = ringside("enable", *flags, "--data", restored.data)
    assert (done.returncode, done.stderr) == (0, "Enabled 1 user, 1 token.\n")
    assert (statuses(), old_key_works()) == ([200, 401], False)

    assert ringside("enable", "--all", "--data", restored.data).returncode == 0
    assert statuses() == [200, 200]
    wait_for(old_key_works)


def test_an_on_demand_backup_can_still_be_restored(saved, restored):
    client = restored.client()
    client.restore_table_from_backup(BackupArn=saved.backup, TargetTableName="again")
    client.get_waiter("table_exists").wait(TableName="again", WaiterConfig={"Delay": 0.5, "MaxAttempts": 240})
    assert scan(restored, "again", ConsistentRead=True) == saved.items
