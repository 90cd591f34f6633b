import pytest

from tests.support.dynamodb import index, key, table_request
from tests.support.faults import fault, set_fault
from tests.support.regions import ASIA, EUROPE, HOME, client_in, global_table, plain_table, with_regions
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for


@pytest.fixture
def inside(cluster):
    with sandbox(with_regions(cluster)) as made:
        yield made


def do(inside, verb):
    status, reply = inside.rest("POST", f"sandboxes/{inside.id}/{verb}/")
    assert status == 200, reply


def put(client, name, value):
    client.put_item(TableName="Shop", Item=key(name) | {"v": {"S": value}})


def items(client, **more):
    return {item["pk"]["S"]: item["v"]["S"] for item in client.scan(TableName="Shop", **more)["Items"]}


def test_each_region_gets_its_own_tables_and_queues_back(inside):
    clients = {region: client_in(inside, region) for region in (HOME, EUROPE)}
    for region, client in clients.items():
        plain_table(client, "Shop")
        put(client, "a", region)
    sqs = client_in(inside, EUROPE, "sqs")
    url = sqs.create_queue(QueueName="jobs")["QueueUrl"]
    sqs.send_message(QueueUrl=url, MessageBody="saved")
    do(inside, "save")
    clients[EUROPE].delete_table(TableName="Shop")
    sqs.purge_queue(QueueUrl=url)
    plain_table(asia := client_in(inside, ASIA), "Later")

    do(inside, "reset")

    for region, client in clients.items():
        assert items(client, ConsistentRead=True) == {"a": region}
    assert sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20)["Messages"][0]["Body"] == "saved"
    assert not inside.client(service="sqs").list_queues().get("QueueUrls")
    assert asia.list_tables()["TableNames"] == []


def test_a_save_during_isolation_holds_the_last_write_of_every_region(cluster, inside):
    request = table_request("Shop", pk="S", GlobalSecondaryIndexes=[index("by-v", v="S")])
    home, europe = global_table(inside, request.pop("TableName"), **request)
    for name in ("same", "deleted there", "deleted here"):
        put(home, name, "old")
    wait_for(lambda: len(items(europe)) == 3)
    with fault(inside, kind="isolate", region=EUROPE):
        europe.delete_item(TableName="Shop", Key=key("deleted there"))
        home.delete_item(TableName="Shop", Key=key("deleted here"))
        for name, (first, last) in {"won there": (home, europe), "won here": (europe, home)}.items():
            put(first, name, "lost")
            put(last, name, "won")
        europe.transact_write_items(
            TransactItems=[{"Put": {"TableName": "Shop", "Item": key("only there") | {"v": {"S": "new"}}}}]
        )
        do(inside, "save")
        saved = {"same": "old", "won there": "won", "won here": "won", "only there": "new"}
        with sandbox(cluster, copy_of=inside.id) as twin:
            put(client_in(twin, EUROPE), "in the copy", "new")
            wait_for(lambda: items(twin.client()) == saved | {"in the copy": "new"})
        put(europe, "on its way", "never")
        do(inside, "reset")

    for client in (home, europe):
        assert items(client, ConsistentRead=True) == saved
        wait_for(lambda client=client: items(client, IndexName="by-v") == saved)
    put(europe, "same", "new")
    wait_for(lambda: items(home) == saved | {"same": "new"})


def test_a_strong_table_comes_back_strong_with_what_a_region_had_missed(inside):
    home, europe = global_table(inside, "Shop", HOME, EUROPE, strong=True, witness=ASIA)
    cut_off = set_fault(inside, kind="isolate", region=HOME)
    put(europe, "a", "saved")
    do(inside, "save")
    inside.rest("DELETE", f"faults/{cut_off['id']}/")
    do(inside, "reset")

    assert items(home, ConsistentRead=True) == {"a": "saved"}
    assert home.describe_table(TableName="Shop")["Table"]["MultiRegionConsistency"] == "STRONG"
    put(home, "a", "later")
    assert items(europe, ConsistentRead=True) == {"a": "later"}
