"""What a request's record says of it, on a real cluster."""

from urllib.parse import urlencode

import pytest

from tests.support.accounts import Browser, person_on
from tests.support.request_records import make_shop, records_of
from tests.support.sandboxes import sandbox

SHOP = {"TableName": "Shop"}
A, B, C = ({"PK": {"S": name}} for name in ("ORDER#1", "ORDER#2", "ORDER#3"))


@pytest.fixture
def inside(cluster):
    with sandbox(cluster) as inside:
        make_shop(inside.client())
        yield inside


def set_fault(inside, kind, **body):
    status, fault = inside.rest("POST", "faults/", {"kind": kind, "seconds": 120, **body})
    assert status == 201, fault
    return fault["id"]


def links_of(record):
    return {link["kind"]: link["url"] for link in record["links"]}


def test_a_failed_condition_is_named_alone_in_a_transaction_and_in_a_batch(inside):
    dynamodb = inside.client()
    dynamodb.put_item(**SHOP, Item=B | {"card": {"S": "hunter2"}})
    guarded = SHOP | {
        "Item": B,
        "ConditionExpression": "card <> :card",
        "ExpressionAttributeValues": {":card": {"S": "hunter2"}},
        "ReturnValuesOnConditionCheckFailure": "ALL_OLD",
    }
    statements = [{"Statement": f"INSERT INTO Shop VALUE {{'PK': 'ORDER#{number}'}}"} for number in (1, 2)]
    alone, together, batch = records_of(
        inside,
        lambda: dynamodb.put_item(**guarded),
        lambda: dynamodb.transact_write_items(TransactItems=[{"Put": SHOP | {"Item": A}}, {"Put": guarded}]),
        lambda: dynamodb.batch_execute_statement(Statements=statements),
    )
    because = "because the item did not meet the condition card <> {}."
    assert alone["why"] == f"It failed {because}"
    assert together["why"] == f"The transaction was cancelled: part 2 (PK = ORDER#2) failed {because}"
    assert batch["why"].startswith(
        "The batch was not done in full: part 2 (PK = ORDER#2) failed because an item"
    )
    for record in (alone, together, batch):
        assert links_of(record)["item"] == "/tables/Shop/item/?partition=ORDER%232"
        assert "hunter2" not in str(record)
    found = inside.rest("GET", "requests/?error=ConditionalCheckFailedException")[1]["results"]
    assert [one["id"] for one in found] == [together["id"], alone["id"]]


def test_faults_are_named_and_every_attempt_of_a_call_is_reached(inside):
    dynamodb = inside.client(retries={"total_max_attempts": 3})
    lost = set_fault(inside, "error-after-write", operations=["PutItem"], count=1)
    set_fault(inside, "unprocessed", entries=2, count=1)
    writes = [{"PutRequest": {"Item": item}} for item in (A, B, C)]
    retry, batch = records_of(
        inside,
        lambda: dynamodb.put_item(**SHOP, Item=A),
        lambda: dynamodb.batch_write_item(RequestItems={"Shop": writes}),
    )
    first, second = retry["attempts"]
    assert (first["status"], second["id"], second["attempt"]) == (500, retry["id"], 2)
    assert first["why"].startswith("It was carried out, but the error-after-write fault on PutItem")
    assert links_of(inside.rest("GET", f"requests/{first['id']}/")[1])["fault"] == f"/faults/?show={lost}"
    assert batch["why"].startswith(
        "The batch was not done in full: 2 parts failed because the unprocessed fault"
    )
    (undone,) = batch["undone"]
    assert undone["limits"] == []
    assert [batch["keys"][part["key"]]["Key"] for part in undone["parts"]] == [B, C]


def test_a_read_says_who_served_it_and_why_it_may_be_old(inside):
    dynamodb = inside.client()
    make_shop(dynamodb, "Carts", Tags=[{"Key": "ringside:mode", "Value": "leaderless"}], indexed=False)
    dynamodb.put_item(**SHOP, Item=A)
    lag = set_fault(inside, "index-lag", table="Shop", index="ByKind", delay_ms=60_000)
    query = SHOP | {"IndexName": "ByKind", "KeyConditionExpression": "kind = :k"}

    def write_and_query():
        dynamodb.put_item(**SHOP, Item=B | {"kind": {"S": "new"}})
        return dynamodb.query(**query, ExpressionAttributeValues={":k": {"S": "new"}})

    def write_and_read_stale():
        assert inside.rest("PATCH", f"sandboxes/{inside.id}/", {"stale_ms": 60_000})[0] == 200
        dynamodb.put_item(**SHOP, Item=C)
        return dynamodb.get_item(**SHOP, Key=C)

    latest, eventual, quorum, indexed, stale = records_of(
        inside,
        lambda: dynamodb.get_item(**SHOP, Key=A, ConsistentRead=True),
        lambda: dynamodb.get_item(**SHOP, Key=A),
        lambda: dynamodb.get_item(TableName="Carts", Key=A),
        write_and_query,
        write_and_read_stale,
    )
    assert latest["why"].startswith(f"It read the latest data, from leader {latest['replicas'][0]['node']}")
    assert len(eventual["replicas"]) == 1
    assert eventual["faults_in_force"] == []
    assert quorum["why"].startswith("It read a leaderless table from n")
    assert len(quorum["replicas"]) >= 2
    assert indexed["returned"] == 0
    assert "index ByKind" in indexed["why"]
    assert [fault["id"] for fault in indexed["faults_in_force"]] == [lag]
    assert stale["returned"] == 0
    assert "because its sandbox has stale reads on, and so missed at least" in stale["why"]


def test_after_a_reset_reads_name_their_replica_and_invalid_writes_their_key(inside):
    dynamodb = inside.client()
    dynamodb.put_item(**SHOP, Item=A)
    for step in ("save", "reset"):
        assert inside.rest("POST", f"sandboxes/{inside.id}/{step}/")[0] == 200
    read, invalid = records_of(
        inside,
        lambda: dynamodb.get_item(**SHOP, Key=A),
        lambda: dynamodb.put_item(**SHOP, Item=B | {"tags": {"SS": ["a", "a"]}}),
    )
    assert len(read["replicas"]) == 1
    assert [key["Key"] for key in invalid["keys"]] == [B]


def test_a_queue_batch_keeps_its_reasons_and_no_message(inside):
    sqs = inside.client(service="sqs")
    url = sqs.create_queue(QueueName="mail")["QueueUrl"]
    entries = [{"Id": "a", "MessageBody": "hunter2"}, {"Id": "b", "MessageBody": "hunter2\0"}]
    record, twins = records_of(
        inside,
        lambda: sqs.send_message_batch(QueueUrl=url, Entries=entries),
        lambda: sqs.send_message_batch(QueueUrl=url, Entries=entries[:1] * 2),
    )
    assert twins["error"] == twins["cause"]["error"] == "BatchEntryIdsNotDistinct"
    assert record["why"].startswith("The batch was not done in full: part 2 failed")
    assert "hunter2" not in str(record)
    assert "#x0'" not in str(record)


def test_records_are_open_to_exactly_those_who_can_read_the_table(cluster, inside):
    (record,) = records_of(inside, lambda: inside.client().put_item(**SHOP, Item=A))
    path, search = f"requests/{record['id']}/", f"requests/?{urlencode({'search': record['id']})}"

    def sees(token):
        """The item, the record by its id, and the record by a search."""
        replies = [
            str(cluster.rest(*call, token=token))
            for call in (("POST", "tables/Shop/get/", {"Key": A}), ("GET", path), ("GET", search))
        ]
        return ["ORDER#1" in text for text in replies]

    with sandbox(cluster) as other, person_on(cluster, "viewer") as viewer:
        assert sees(inside.env["RINGSIDE_TOKEN"]) == [True] * 3
        for token in (other.env["RINGSIDE_TOKEN"], viewer.token, inside.env["AWS_SECRET_ACCESS_KEY"]):
            assert sees(token) == [False] * 3
        # Any user may switch to that sandbox, so only another sandbox's token is not told of it.
        assert cluster.rest("GET", path, token=viewer.token)[1]["sandbox"] == inside.id
        assert other.rest("GET", path)[1]["sandbox"] is None
        browser = Browser(cluster.url)
        browser.sign_in(viewer.username)
        browser.headers["Ringside-Sandbox"] = str(inside.id)
        assert "ORDER#1" in browser.post("/api/v1/tables/Shop/get/", json={"Key": A}).text
        assert "ORDER#1" in browser.get(f"/api/v1/{path}").text
