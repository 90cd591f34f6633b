import pytest
from botocore.exceptions import ClientError

from console.data.sandboxes.keeping import MIN_ITEMS
from tests.support.dynamodb import index, key, puts, table_request
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

STREAM = {"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"}


def do(inside, verb):
    status, reply = inside.rest("POST", f"sandboxes/{inside.id}/{verb}/")
    assert status == 200, reply


def make_users(inside):
    request = table_request("Users", pk="S")
    request["AttributeDefinitions"].append({"AttributeName": "team", "AttributeType": "S"})
    index = {
        "IndexName": "by-team",
        "KeySchema": [{"AttributeName": "team", "KeyType": "HASH"}],
        "Projection": {"ProjectionType": "ALL"},
    }
    request |= {"GlobalSecondaryIndexes": [index], "StreamSpecification": STREAM}
    status, reply = inside.rest("POST", "tables/", request)
    assert status == 201, reply


def user(name):
    return key(name) | {"team": {"S": "red"}}


def names(client, **more):
    return sorted(item["pk"]["S"] for item in client.scan(TableName="Users", **more)["Items"])


def test_a_reset_without_a_save_forgets_tables_queues_streams_and_tokens(cluster):
    with sandbox(cluster) as inside:
        client, sqs = inside.client(), inside.client(service="sqs")
        for _ in range(2):
            make_users(inside)
            assert names(client) == []
            put = {"Put": {"TableName": "Users", "Item": user("a")}}
            client.transact_write_items(TransactItems=[put], ClientRequestToken="once")
            assert names(client, ConsistentRead=True) == ["a"]
            gone = table_request("Gone", pk="S", StreamSpecification=STREAM)
            assert inside.rest("POST", "tables/", gone)[0] == 201
            client.delete_table(TableName="Gone")
            client.create_backup(TableName="Users", BackupName="nightly")
            url = sqs.create_queue(QueueName="jobs")["QueueUrl"]
            sqs.send_message(QueueUrl=url, MessageBody="old")

            do(inside, "reset")

            with pytest.raises(ClientError, match="ResourceNotFound"):
                client.get_item(TableName="Users", Key=key("a"))
            with pytest.raises(ClientError, match="NonExistentQueue"):
                sqs.receive_message(QueueUrl=url)
            assert client.list_tables()["TableNames"] == []
            assert client.list_backups()["BackupSummaries"] == []
            assert inside.client(service="dynamodbstreams").list_streams()["Streams"] == []


def test_a_reset_and_a_copy_bring_back_items_indexes_siblings_messages_and_sequences(cluster):
    def siblings(one):
        versions = one.rest("POST", "tables/Carts/get/", {"Key": key("c")})[1]["versions"]
        return sorted(version["Item"]["n"]["N"] for version in versions)

    def add_sibling(number):
        assert inside.rest("POST", "tables/Carts/put/", {"Item": key("c") | {"n": {"N": number}}})[0] == 200

    def next_number(one):
        status, reply = one.rest("POST", "sequences/orders/next/", {})
        assert status == 200, reply
        return reply["number"]

    def check_and_change(one):
        client, sqs = one.client(), one.client(service="sqs")
        assert client.list_tables()["TableNames"] == tables
        assert client.describe_table(TableName="Users")["Table"]["TableStatus"] == "ACTIVE"
        ttl = client.describe_time_to_live(TableName="Users")["TimeToLiveDescription"]
        assert ttl["AttributeName"] == "until"
        assert names(client) == names(client, IndexName="by-team") == ["a", "b"]
        assert siblings(one) == ["1", "2"]
        assert next_number(one) == saved_number + 1
        url = sqs.get_queue_url(QueueName="jobs")["QueueUrl"]
        (message,) = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, WaitTimeSeconds=5)["Messages"]
        assert message["Body"] == "saved"
        sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        client.delete_item(TableName="Users", Key=key("a"))
        client.put_item(TableName="Users", Item=user("z"))
        wait_for(lambda: names(client, IndexName="by-team") == ["b", "z"])
        client.create_table(**table_request("Later", pk="S"))

    with sandbox(cluster) as inside:
        client, sqs = inside.client(), inside.client(service="sqs")
        make_users(inside)
        expiry = {"Enabled": True, "AttributeName": "until"}
        client.update_time_to_live(TableName="Users", TimeToLiveSpecification=expiry)
        client.put_item(TableName="Users", Item=user("a"))
        do(inside, "save")
        client.put_item(TableName="Users", Item=user("b"))
        leaderless = {"Mode": "leaderless", "N": 3, "R": 2, "W": 2, "Merge": "siblings"}
        inside.rest("POST", "tables/", table_request("Carts", pk="S") | {"Replication": leaderless})
        add_sibling("1")
        add_sibling("2")
        assert inside.rest("POST", "sequences/", {"name": "orders"})[0] == 201
        saved_number = next_number(inside)
        sqs.send_message(QueueUrl=sqs.create_queue(QueueName="jobs")["QueueUrl"], MessageBody="saved")
        tables = client.list_tables()["TableNames"]
        do(inside, "save")

        with sandbox(cluster, copy_of=inside.id) as twin:
            check_and_change(twin)
        for _ in range(2):
            check_and_change(inside)
            add_sibling("3")
            do(inside, "reset")
        assert siblings(inside) == ["1", "2"]


def test_a_large_table_is_kept_with_its_indexes_also_once_it_has_been_written_anew(cluster):
    def item(number, team="red"):
        return key("p", number) | {"team": {"S": team}} if number < 5 else key(f"p{number}", 0)

    def state(**more):
        return sorted(map(str, client.scan(TableName="Users", **more)["Items"]))

    def table_id():
        return client.describe_table(TableName="Users")["Table"]["TableId"]

    def change_and_reset():
        client.delete_item(TableName="Users", Key=key("p", 0))
        client.put_item(TableName="Users", Item=item(1, "blue"))
        client.put_item(TableName="Users", Item=item(-1))
        do(inside, "reset")
        assert [state(**view) for view in views] == saved

    indexes = {
        "GlobalSecondaryIndexes": [index("global", team="S")],
        "LocalSecondaryIndexes": [index("local", pk="S", team="S")],
    }
    views = [{}, {"IndexName": "global"}, {"IndexName": "local"}]
    with sandbox(cluster) as inside:
        client = inside.client()
        assert inside.rest("POST", "tables/", table_request("Users", pk="S", sk="N", **indexes))[0] == 201
        for start in range(0, MIN_ITEMS, 25):
            batch = {"Users": puts(*map(item, range(start, start + 25)))}
            assert not client.batch_write_item(RequestItems=batch)["UnprocessedItems"]
        wait_for(lambda: len(state(IndexName="global")) == 5)
        saved, first_id = [state(**view) for view in views], table_id()
        assert list(map(len, saved)) == [MIN_ITEMS, 5, 5]
        do(inside, "save")
        change_and_reset()
        assert table_id() == first_id

        client.delete_table(TableName="Users")
        do(inside, "reset")
        second_id = table_id()
        assert inside.rest("PATCH", f"sandboxes/{inside.id}/", {"stale_ms": 60_000})[0] == 200
        change_and_reset()
        assert table_id() == second_id != first_id


def test_stale_reads_show_what_a_reset_brought_back_and_nothing_later(cluster):
    with sandbox(cluster, stale_ms=60_000) as inside:
        client = inside.client()
        make_users(inside)
        client.put_item(TableName="Users", Item=user("saved"))
        do(inside, "save")
        for _ in range(2):
            client.put_item(TableName="Users", Item=user("before"))
            do(inside, "reset")
            client.put_item(TableName="Users", Item=user("after"))
            assert names(client) == names(client, IndexName="by-team") == ["saved"]


def test_a_token_cannot_reset_another_sandbox_and_a_copy_needs_its_source(cluster):
    with sandbox(cluster) as one, sandbox(cluster) as other:
        for verb in ("save", "reset"):
            assert one.rest("POST", f"sandboxes/{other.id}/{verb}/")[0] == 404
    assert cluster.rest("POST", "sandboxes/", {"copy_of": other.id})[0] == 400
