"""The list of Regions, and what each one keeps apart."""

import json

import pytest
from botocore.exceptions import ClientError

from console.common import region_names
from console.launcher.folder import DataFolder
from pytest_ringside import creations
from pytest_ringside.cluster import Cluster as PluginCluster
from pytest_ringside.sandbox import Sandbox
from tests.support.cluster import ringside
from tests.support.regions import (
    ASIA,
    EUROPE,
    HOME,
    client_in,
    global_table,
    plain_table,
    wait_active,
    with_regions,
)
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for


@pytest.fixture
def inside(cluster):
    with sandbox(with_regions(cluster)) as made:
        yield made


def test_a_region_is_in_force_when_it_is_added_and_goes_only_when_empty(cluster, inside):
    name = "xx-test-1"
    there = client_in(inside, name)
    plain_table(there, "at-home")
    assert inside.rest("POST", "regions/", {"name": name})[0] == 403

    status, added = cluster.rest("POST", "regions/", {"name": name})
    assert (status, there.list_tables()["TableNames"]) == (201, [])
    assert f"no longer those of {HOME}" in added["notice"]
    assert cluster.rest("POST", "regions/", {"name": name})[0] == 409

    plain_table(there, "abroad")
    status, refusal = cluster.rest("DELETE", f"regions/{name}/")
    assert status == 409
    assert f"the table abroad in sandbox {inside.id}" in refusal["detail"]

    there.delete_table(TableName="abroad")
    assert cluster.rest("DELETE", f"regions/{name}/")[0] == 204
    assert there.list_tables()["TableNames"] == ["at-home"]
    assert cluster.rest("DELETE", f"regions/{HOME}/")[0] == 400
    assert cluster.rest("POST", "regions/", {"name": "Europe"})[0] == 400


def test_rest_calls_name_their_region(inside):
    home, _ = global_table(inside, "orders")
    home.put_item(TableName="orders", Item={"pk": {"S": "a"}})
    key = {"Key": {"pk": {"S": "a"}}}

    path = f"tables/orders/get/?region={EUROPE}"
    wait_for(lambda: inside.rest("POST", path, key)[1]["versions"])
    (listed,) = inside.rest("GET", f"tables/?region={EUROPE}")[1]["results"]
    assert f":{EUROPE}:" in listed["TableArn"]
    assert inside.rest("GET", f"tables/orders/?region={ASIA}")[0] == 404


@pytest.mark.parametrize("path", ["tables/", "queues/", "backups/", "sequences/"])
def test_an_unknown_region_is_refused_but_only_to_a_user(cluster, path):
    status, refusal = cluster.rest("GET", f"{path}?region=xx-nowhere-1")
    assert status == 400
    assert HOME in refusal["detail"]
    assert cluster.rest("GET", f"{path}?region=xx-nowhere-1", token=None)[0] == 401


def test_an_arn_never_means_another_regions_table_or_queue(inside):
    home, europe = (client_in(inside, region) for region in (HOME, EUROPE))
    for client in (home, europe):
        plain_table(client, "orders")
    for own, other in ((home, europe), (europe, home)):
        arn = own.describe_table(TableName="orders")["Table"]["TableArn"]
        assert own.scan(TableName=arn)["Items"] == []
        with pytest.raises(ClientError, match="the request went to another"):
            other.scan(TableName=arn)

    sqs = client_in(inside, EUROPE, "sqs")
    sqs.create_queue(QueueName="dead")

    def create(region):
        policy = {"deadLetterTargetArn": f"arn:aws:sqs:{region}:{inside.id:012d}:dead", "maxReceiveCount": 1}
        sqs.create_queue(QueueName="jobs", Attributes={"RedrivePolicy": json.dumps(policy)})

    with pytest.raises(ClientError, match="same Region"):
        create(HOME)
    create(EUROPE)
    inside.client(service="sqs").create_queue(QueueName="dead")
    assert inside.rest("GET", "queues/dead/")[1]["sources"] == []
    assert inside.rest("GET", f"queues/dead/?region={EUROPE}")[1]["sources"] == ["jobs"]


def test_events_the_audit_and_records_say_the_region(cluster, inside):
    plain_table(europe := client_in(inside, EUROPE), "orders")
    request_id = europe.put_item(TableName="orders", Item={"pk": {"S": "a"}})["ResponseMetadata"]["RequestId"]
    inside.rest("POST", f"queues/?region={EUROPE}", {"name": "jobs"})

    messages = [event["message"] for event in inside.rest("GET", "events/")[1]["results"]]
    assert f"In {EUROPE}: Table orders was created." in messages
    wait_for(lambda: inside.rest("GET", f"requests/{request_id}/")[0] == 200)
    record = inside.rest("GET", f"requests/{request_id}/")[1]
    assert record["region"] == EUROPE
    assert record["keys"][0]["url"] == f"/tables/orders/item/?partition=a&region={EUROPE}"
    entries = cluster.rest("GET", f"audit/?sandbox={inside.id}")[1]["results"]
    assert {one["target"] for one in entries if one["details"].get("region") == EUROPE} == {"orders", "jobs"}


def test_a_replica_is_exported_and_its_backup_restored_as_a_plain_table(inside):
    _, europe = global_table(inside, "orders")
    europe.put_item(TableName="orders", Item={"pk": {"S": "a"}})
    arn = europe.create_backup(TableName="orders", BackupName="nightly")["BackupDetails"]["BackupArn"]
    wait_for(lambda: europe.list_backups()["BackupSummaries"][0]["BackupStatus"] == "AVAILABLE", 90)
    europe.restore_table_from_backup(TargetTableName="again", BackupArn=arn)
    wait_active("again", europe)

    assert not europe.describe_table(TableName="again")["Table"].get("Replicas")
    assert inside.client().list_backups()["BackupSummaries"] == []
    exported = ringside("export", "--table", "again", "--region", EUROPE, **inside.env)
    assert json.loads(exported.stdout) == {"Item": {"pk": {"S": "a"}}}, exported.stderr


def test_the_plugin_clears_every_region_after_a_test(inside):
    plugin = PluginCluster(inside.env)
    plugin.is_private = True
    with Sandbox(plugin) as test:
        global_table(inside, "orders", HOME, EUROPE, strong=True, witness=ASIA)
        test.client("sqs", region=EUROPE).create_queue(QueueName="jobs")
        assert (("queues/", "jobs"), EUROPE) in creations.present(plugin.inside)
    assert creations.present(plugin.inside) == set()


def test_a_run_adds_no_region_to_a_running_cluster(cluster):
    done = ringside("run", "--regions", f"{HOME},xx-absent-1", "--", "true", **cluster.env)
    assert (done.returncode, "this run needs" in done.stderr) == (125, True)


@pytest.mark.parametrize("names", ["us-east-1,Europe", "a,,", f"{EUROPE},{EUROPE}", "a" + ",eu-west-{}" * 5])
def test_a_bad_list_is_refused(names):
    with pytest.raises(ValueError, match="Region"):
        region_names.parse(names.format(*range(5)))


def test_a_start_cannot_swap_the_home_region(tmp_path):
    DataFolder(tmp_path).record_home_region(HOME)
    done = ringside("up", "--data", tmp_path, "--regions", f"{EUROPE},{HOME}")
    assert f"The home Region is {HOME}" in done.stderr
