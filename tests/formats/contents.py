"""What a sample holds, and the checks that it is all still there. Nothing here expires."""

from tests.support.cluster import ringside
from tests.support.dynamodb import index, key, table_request
from tests.support.waiting import wait_for

ITEMS = [
    key(f"customer-{number % 3}", number)
    | {
        "state": {"S": "paid" if number % 2 else "open"},
        "total": {"N": f"{-number}.00000000000000000000000000001"},
        "parts": {"L": [{"B": b"\0\xff"}, {"S": "a\0\N{SNOWMAN}"}, {"M": {"no": {"BOOL": False}}}]},
    }
    for number in range(1, 13)
]
CART = key("cart") | {"goods": {"SS": ["tea"]}}
TAGS = [{"Key": "team", "Value": "shop"}]
_LEADERLESS = {"Mode": "leaderless", "N": 3, "R": 2, "W": 2, "Merge": "siblings"}


def fill(cluster):
    client = cluster.client()
    orders = table_request(
        "orders",
        pk="S",
        sk="N",
        GlobalSecondaryIndexes=[index("by-state", state="S", sk="N")],
        LocalSecondaryIndexes=[index("by-total", pk="S", total="N")],
        StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"},
        Tags=TAGS,
    )
    _call(cluster, "POST", "tables/", orders)
    _call(cluster, "POST", "tables/", table_request("carts", pk="S", Replication=_LEADERLESS))
    for item in ITEMS[2:]:
        client.put_item(TableName="orders", Item=item)
    client.transact_write_items(
        TransactItems=[{"Put": {"TableName": "orders", "Item": i}} for i in ITEMS[:2]]
    )
    client.put_item(TableName="carts", Item=CART)
    wait_for(lambda: client.scan(TableName="orders", IndexName="by-state")["Count"] == len(ITEMS), 120)
    backup = client.create_backup(TableName="orders", BackupName="before")["BackupDetails"]["BackupArn"]
    wait_for(lambda: _backup_status(client, backup) == "AVAILABLE", 120)
    cluster.client(service="sqs").create_queue(QueueName="jobs", Attributes={"VisibilityTimeout": "77"})

    _call(cluster, "POST", "sequences/", {"name": "invoices", "start": 1000})
    _call(cluster, "POST", "sequences/invoices/next/", {})
    _call(cluster, "POST", "designs/", {"example": "shop"})
    _call(cluster, "POST", "faults/", {"kind": "crash", "node": "n1", "seconds": 600})
    assert ringside("heal", "--data", cluster.data).returncode == 0
    cluster.wait_healthy()


def check_endpoint(cluster):
    """What an `api` process can show alone. It takes the sample's own key."""
    client = cluster.client()

    def query(attribute, value, **members):
        return client.query(
            TableName="orders",
            KeyConditionExpression="#key = :value",
            ExpressionAttributeNames={"#key": attribute},
            ExpressionAttributeValues={":value": {"S": value}},
            **members,
        )["Items"]

    for item in ITEMS:
        found = client.get_item(
            TableName="orders", Key={"pk": item["pk"], "sk": item["sk"]}, ConsistentRead=True
        )
        assert found["Item"] == item
    assert query("pk", "customer-1", IndexName="by-total", ConsistentRead=True) == ITEMS[::3][::-1]
    assert query("state", "paid", IndexName="by-state") == ITEMS[::2]
    assert client.get_item(TableName="carts", Key=key("cart"))["Item"] == CART
    table = client.describe_table(TableName="orders")["Table"]
    assert table["StreamSpecification"]["StreamEnabled"]
    assert client.list_tags_of_resource(ResourceArn=table["TableArn"])["Tags"] == TAGS
    client.put_item(TableName="orders", Item=key("later", 1))
    assert query("pk", "later", ConsistentRead=True) == [key("later", 1)]

    sqs = cluster.client(service="sqs")
    queue = sqs.get_queue_url(QueueName="jobs")["QueueUrl"]
    held = sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["VisibilityTimeout"])
    assert held["Attributes"] == {"VisibilityTimeout": "77"}


def check_console(cluster):
    """What takes a whole cluster, and the sample's own token."""
    assert _call(cluster, "POST", "sequences/invoices/next/", {})["number"] == 1001
    (design,) = _call(cluster, "GET", "designs/")["results"]
    assert _call(cluster, "GET", f"designs/{design['id']}/")["design"]["tables"]
    client = cluster.client()
    (backup,) = client.list_backups()["BackupSummaries"]
    client.restore_table_from_backup(TargetTableName="restored", BackupArn=backup["BackupArn"])
    client.get_waiter("table_exists").wait(
        TableName="restored", WaiterConfig={"Delay": 0.2, "MaxAttempts": 600}
    )
    restored = client.scan(TableName="restored", ConsistentRead=True)["Items"]
    assert sorted(restored, key=lambda item: int(item["sk"]["N"])) == ITEMS


def _backup_status(client, arn):
    return client.describe_backup(BackupArn=arn)["BackupDescription"]["BackupDetails"]["BackupStatus"]


def _call(cluster, *request):
    status, reply = cluster.rest(*request)
    assert status < 300, reply
    return reply
