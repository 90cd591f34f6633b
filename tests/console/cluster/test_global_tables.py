"""The control plane of global tables, as DynamoDB's clients see it."""

from functools import partial

import pytest
from botocore.exceptions import ClientError

from tests.support.dynamodb import index, key, table_request, throughput
from tests.support.faults import fault
from tests.support.regions import ASIA, EUROPE, HOME, client_in, global_table, wait_active, with_regions
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

STREAM = {"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"}
EXPIRY = {"Enabled": True, "AttributeName": "until"}


@pytest.fixture(scope="module")
def inside(cluster):
    with sandbox(with_regions(cluster)) as inside:
        yield inside


def described(client, name):
    return client.describe_table(TableName=name)["Table"]


def act(client, name, verb, *regions, **more):
    updates = [{verb: {"RegionName": region}} for region in regions]
    return client.update_table(TableName=name, ReplicaUpdates=updates, **more)["TableDescription"]


def refused(words, call, *arguments, **request):
    with pytest.raises(ClientError, match=words):
        call(*arguments, **request)


def test_each_member_may_go_on_once_any_is_active(inside):
    home, europe, asia = (client_in(inside, region) for region in (HOME, EUROPE, ASIA))
    home.create_table(**table_request("moves", pk="S"))
    home.put_item(TableName="moves", Item=key("a"))
    reply = act(home, "moves", "Create", EUROPE)
    assert (reply["TableStatus"], reply["Replicas"]) == ("UPDATING", [])
    wait_active("moves", home)
    act(europe, "moves", "Create", ASIA)
    wait_active("moves", asia)
    assert {one["RegionName"] for one in described(asia, "moves")["Replicas"]} == {HOME, EUROPE}
    assert described(asia, "moves")["StreamSpecification"]["StreamViewType"] == "NEW_AND_OLD_IMAGES"
    home.delete_table(TableName="moves")
    wait_for(lambda: "moves" not in home.list_tables()["TableNames"], 90)
    act(asia, "moves", "Delete", EUROPE)
    wait_active("moves", asia)
    assert "moves" not in europe.list_tables()["TableNames"]
    assert not {"Replicas", "GlobalTableVersion"} & described(asia, "moves").keys()
    assert asia.scan(TableName="moves", ConsistentRead=True)["Items"] == [key("a")]


def test_settings_are_shared_overridden_or_a_regions_own(inside):
    units = {"BillingMode": "PROVISIONED", "ProvisionedThroughput": throughput(5, 5)}
    home, europe = global_table(inside, "settings", **units)
    update = partial(home.update_table, TableName="settings")
    override = {"RegionName": EUROPE, "ProvisionedThroughputOverride": {"ReadCapacityUnits": 20}}
    update(ReplicaUpdates=[{"Update": override}])
    update(ProvisionedThroughput=throughput(5, 9))
    home.update_time_to_live(TableName="settings", TimeToLiveSpecification=EXPIRY)
    europe.update_table(TableName="settings", DeletionProtectionEnabled=True)
    [replica] = described(home, "settings")["Replicas"]
    assert replica["ProvisionedThroughputOverride"] == {"ReadCapacityUnits": 20}
    assert throughput(20, 9).items() <= described(europe, "settings")["ProvisionedThroughput"].items()
    assert europe.describe_time_to_live(TableName="settings")["TimeToLiveDescription"]["AttributeName"]
    assert not described(home, "settings")["DeletionProtectionEnabled"]
    refused("protected against deletion", act, home, "settings", "Delete", EUROPE)
    refused("Disabling Stream is not allowed", update, StreamSpecification={"StreamEnabled": False})
    with fault(inside, kind="isolate", region=EUROPE):
        refused("is cut off", update, ProvisionedThroughput=throughput(5, 10))
        refused("is cut off", act, home, "settings", "Create", ASIA)
        update(DeletionProtectionEnabled=True)
    assert described(home, "settings")["ProvisionedThroughput"]["WriteCapacityUnits"] == 9

    policy = {"index": None, "direction": "write", "min_units": 30, "max_units": 50, "target_percent": 70}
    path = "tables/settings/scaling/"
    assert inside.rest("PUT", path, {"time_scale": 1, "policies": [policy]})[0] == 200
    assert inside.rest("GET", f"{path}?region={EUROPE}")[1]["policies"] == [policy]
    wait_for(lambda: described(europe, "settings")["ProvisionedThroughput"]["WriteCapacityUnits"] == 30, 90)
    assert described(home, "settings")["ProvisionedThroughput"]["WriteCapacityUnits"] == 30


def test_an_index_is_ready_everywhere_at_once_and_each_region_pays(inside):
    home, europe = global_table(inside, "indexed")
    europe.put_item(TableName="indexed", Item=key("a") | {"by": {"S": "me"}, "text": {"S": "x" * 2500}})

    def has_metered(region):
        sources = inside.rest("GET", f"tables/indexed/metrics/?region={region}")[1]
        return round(sum(sources["sources"][0]["write"]["consumed"]) * sources["step_s"]) == 3

    wait_for(lambda: has_metered(HOME) and has_metered(EUROPE), 90, interval_s=0.3)
    home.update_table(
        TableName="indexed",
        AttributeDefinitions=[{"AttributeName": "by", "AttributeType": "S"}],
        GlobalSecondaryIndexUpdates=[{"Create": index("authors", by="S")[0]}],
    )
    wait_for(lambda: described(home, "indexed")["GlobalSecondaryIndexes"][0]["IndexStatus"] == "ACTIVE", 90)
    assert europe.scan(TableName="indexed", IndexName="authors")["Count"] == 1
    status, cost = inside.rest("GET", "tables/indexed/cost/")
    assert status == 200
    assert "replicated writes" in str(cost)


def test_a_name_that_is_taken_or_an_unknown_region_changes_nothing(inside):
    home, europe = client_in(inside, HOME), client_in(inside, EUROPE)
    for client in (home, europe):
        client.create_table(**table_request("taken", pk="S"))
    refused("already existed as tables", act, home, "taken", "Create", EUROPE)
    refused("no Region of that name", act, home, "taken", "Create", "xx-north-9")
    home.put_item(TableName="taken", Item=key("a"))
    refused(
        "Only an empty table", act, home, "taken", "Create", EUROPE, ASIA, MultiRegionConsistency="STRONG"
    )
    assert not {"Replicas", "StreamSpecification"} & described(home, "taken").keys()
    assert home.list_global_tables()["GlobalTables"] == []
    refused("GlobalTableNotFoundException", home.describe_global_table, GlobalTableName="taken")
    refused("2017.11.29", home.create_global_table, GlobalTableName="taken", ReplicationGroup=[])


def test_a_strong_table_with_a_witness(inside):
    home, europe = global_table(inside, "strong", HOME, EUROPE, strong=True, witness=ASIA)
    asia, table = client_in(inside, ASIA), described(home, "strong")
    assert table["MultiRegionConsistency"] == "STRONG"
    assert "StreamSpecification" not in table
    assert table["GlobalTableWitnesses"] == [{"RegionName": ASIA, "WitnessStatus": "ACTIVE"}]
    assert "strong" not in asia.list_tables()["TableNames"]
    assert inside.rest("GET", f"tables/strong/?region={ASIA}")[0] == 404
    for call in (asia.describe_table, asia.delete_table, asia.scan):
        refused("ResourceNotFoundException", call, TableName="strong")
    put = {"Put": {"TableName": "strong", "Item": key("a")}}
    refused("not support transactions", home.transact_write_items, TransactItems=[put])
    refused("time to live", home.update_time_to_live, TableName="strong", TimeToLiveSpecification=EXPIRY)
    refused("are fixed", europe.delete_table, TableName="strong")

    for client in (home, europe):
        wait_active("strong", client)
        client.update_table(TableName="strong", StreamSpecification=STREAM)
    wait_active("strong", home, europe)
    items = [key("a") | {"n": {"N": str(number)}} for number in range(2)]
    for client, item in zip((home, europe), items, strict=True):
        client.put_item(TableName="strong", Item=item)
    for region, client in ((HOME, home), (EUROPE, europe)):
        streams = client_in(inside, region, "dynamodbstreams")
        arn = described(client, "strong")["LatestStreamArn"]
        wait_for(lambda streams=streams, arn=arn: _new_images(streams, arn) == items)

    act(home, "strong", "Delete", EUROPE, GlobalTableWitnessUpdates=[{"Delete": {"RegionName": ASIA}}])
    wait_active("strong", home)
    assert "MultiRegionConsistency" not in described(home, "strong")
    home.transact_write_items(TransactItems=[put])
    asia.create_table(**table_request("strong", pk="S"))


def _new_images(streams, arn):
    images = []
    for shard in streams.describe_stream(StreamArn=arn)["StreamDescription"]["Shards"]:
        start = {"StreamArn": arn, "ShardId": shard["ShardId"], "ShardIteratorType": "TRIM_HORIZON"}
        records = streams.get_records(ShardIterator=streams.get_shard_iterator(**start)["ShardIterator"])
        images += [record["dynamodb"]["NewImage"] for record in records["Records"]]
    return images
