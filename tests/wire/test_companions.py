"""STS, KMS and Application Auto Scaling, through boto3."""

from copy import copy

import pytest

from tests.support.dynamodb import index, table_request, throughput
from tests.support.policies import POLICY
from tests.support.refusals import refusal, refused
from tests.support.regions import EUROPE, client_in, wait_active, with_regions
from tests.support.sandboxes import sandbox
from tests.support.waiting import wait_for

SCALING = "application-autoscaling"
ALL = {"ServiceNamespace": "dynamodb"}
CONFIGURATION = "TargetTrackingScalingPolicyConfiguration"


def lane(side, index=None, table="orders"):
    return ALL | {
        "ResourceId": f"table/{table}/index/{index}" if index else f"table/{table}",
        "ScalableDimension": f"dynamodb:{'index' if index else 'table'}:{side}CapacityUnits",
    }


def tracking(side, percent, **more):
    metric = {"PredefinedMetricType": f"DynamoDB{side}CapacityUtilization"}
    return {CONFIGURATION: {"TargetValue": percent, "PredefinedMetricSpecification": metric, **more}}


def scale(client, side, index=None, name="mine", least=5):
    made = client.register_scalable_target(
        MinCapacity=least, MaxCapacity=50, Tags={"a": "1"}, **lane(side, index)
    )
    client.put_scaling_policy(PolicyName=name, **tracking(side, 62.5, ScaleInCooldown=9), **lane(side, index))
    return made["ScalableTargetARN"]


def provisioned(cluster, name):
    units = {
        "ProvisionedThroughput": throughput(5, 5),
        "GlobalSecondaryIndexes": [index("by-n", units=(5, 5), n="N")],
    }
    recorded = {"SSESpecification": {"Enabled": True}, "ResourcePolicy": POLICY}
    cluster.client().create_table(**table_request(name, pk="S", **units, **recorded))
    wait_active(name, cluster.client())


def policies(client):
    found = client.describe_scaling_policies(ResourceId="table/orders", **ALL)["ScalingPolicies"]
    return [(one["PolicyName"], one[CONFIGURATION]["TargetValue"]) for one in found]


def signing(cluster, **variables):
    other = copy(cluster)
    other.env = cluster.env | variables
    return other


@pytest.fixture
def inside(cluster):
    with sandbox(with_regions(cluster)) as inside:
        provisioned(inside, "orders")
        yield inside


def test_a_caller_learns_its_account_and_its_tables_key(inside):
    table = inside.client().describe_table(TableName="orders")["Table"]
    sts, kms = inside.client(service="sts"), inside.client(service="kms")
    identity = sts.get_caller_identity()
    assert identity["Account"] == identity["Arn"].split(":")[4] == table["TableArn"].split(":")[4] != "0" * 12
    key = kms.describe_key(KeyId="alias/aws/dynamodb")["KeyMetadata"]
    assert key["Arn"] == table["SSEDescription"]["KMSMasterKeyArn"]
    with refused("InvalidAction", "sts:GetSessionToken"):
        sts.get_session_token()
    with refused("UnknownOperationException", "kms:CreateKey"):
        kms.create_key()
    mistyped = signing(inside, AWS_SECRET_ACCESS_KEY="mistyped")
    with refused("SignatureDoesNotMatch"):
        mistyped.client(service="sts").get_caller_identity()
    with refused("InvalidSignatureException"):
        mistyped.client(service=SCALING).describe_scalable_targets(**ALL)


def test_clients_and_the_console_share_one_auto_scaling(inside):
    client, path = inside.client(service=SCALING), "tables/orders/scaling/"
    arn = scale(client, "Write", least=8)
    client.register_scalable_target(MinCapacity=1, MaxCapacity=9, **lane("Read", "by-n"))
    shown = inside.rest("GET", path)[1]["policies"]
    assert [tuple(one.values()) for one in shown] == [
        (None, "write", 8, 50, 62.5),
        ("by-n", "read", 1, 9, None),
    ]
    wait_for(lambda: inside.rest("GET", path)[1]["capacities"][1]["units"] == 8, 60)

    shown[0]["target_percent"] = 40
    assert inside.rest("PUT", path, {"policies": shown})[0] == 200
    (policy,) = client.describe_scaling_policies(ResourceId="table/orders", **ALL)["ScalingPolicies"]
    wanted = tracking("Write", 40, ScaleInCooldown=9)
    assert (policy["PolicyName"], policy[CONFIGURATION]) == ("mine", wanted[CONFIGURATION])
    pages = client.get_paginator("describe_scalable_targets").paginate(
        PaginationConfig={"PageSize": 1}, **ALL
    )
    assert [[one["MaxCapacity"] for one in page["ScalableTargets"]] for page in pages] == [[50], [9]]
    client.tag_resource(ResourceARN=arn, Tags={"b": "2", "c": "3"})
    client.untag_resource(ResourceARN=arn, TagKeys=["c"])
    assert client.list_tags_for_resource(ResourceARN=arn)["Tags"] == {"a": "1", "b": "2"}

    for wrong, words in [
        (lane("Read", table="gone"), "does not exist"),
        (lane("Read", "gone"), "no global index"),
        (lane("Read") | {"ResourceId": "table/orders/index/by-n"}, "Unsupported"),
        (lane("Read") | {"MinCapacity": 10}, "above the maximum"),
    ]:
        with refused("ValidationException", words):
            client.register_scalable_target(**{"MinCapacity": 1, "MaxCapacity": 9} | wrong)
    for wrong in (tracking("Write", 91), tracking("Read", 50)):
        with refused("ValidationException"):
            client.put_scaling_policy(PolicyName="mine", **wrong, **lane("Write"))

    assert inside.rest("POST", f"sandboxes/{inside.id}/save/")[0] == 200
    client.delete_scaling_policy(PolicyName="mine", **lane("Write"))
    assert policies(client) == []
    client.deregister_scalable_target(**lane("Write"))
    with refused("ObjectNotFoundException"):
        client.deregister_scalable_target(**lane("Write"))
    with refused("ResourceNotFoundException"):
        client.list_tags_for_resource(ResourceARN=arn)
    assert inside.rest("POST", f"sandboxes/{inside.id}/reset/")[0] == 200
    assert policies(client) == [("mine", 40)]
    client.register_scalable_target(MinCapacity=11, **lane("Write"))
    wait_for(lambda: inside.rest("GET", path)[1]["capacities"][1]["units"] == 11, 60)
    inside.client().update_table(TableName="orders", BillingMode="PAY_PER_REQUEST")
    assert policies(client) == []


def test_replicas_share_the_scaling_of_writes_only(inside):
    home, europe = inside.client(), client_in(inside, EUROPE)
    here, there = inside.client(service=SCALING), client_in(inside, EUROPE, SCALING)
    for side in ("Read", "Write"):
        scale(here, side)
    with refused("ResourceNotFoundException"):
        home.describe_table_replica_auto_scaling(TableName="orders")
    home.update_table(TableName="orders", ReplicaUpdates=[{"Create": {"RegionName": EUROPE}}])
    wait_active("orders", home, europe)
    assert policies(there) == [("mine", 62.5)] * 2
    with refused("PolicyNotFoundException"):
        europe.get_resource_policy(ResourceArn=europe.describe_table(TableName="orders")["Table"]["TableArn"])
    for side in ("Read", "Write"):
        there.put_scaling_policy(PolicyName="theirs", **tracking(side, 30), **lane(side))
    assert policies(here) == [("mine", 62.5), ("mine", 30)]

    rules = {
        "MinimumUnits": 5,
        "MaximumUnits": 7,
        "ScalingPolicyUpdate": {CONFIGURATION: {"TargetValue": 20}},
    }
    off = {
        "RegionName": EUROPE,
        "ReplicaProvisionedReadCapacityAutoScalingUpdate": {"AutoScalingDisabled": True},
    }
    replicas = home.update_table_replica_auto_scaling(
        TableName="orders",
        GlobalSecondaryIndexUpdates=[
            {"IndexName": "by-n", "ProvisionedWriteCapacityAutoScalingUpdate": rules}
        ],
        ReplicaUpdates=[off],
    )["TableAutoScalingDescription"]["Replicas"]
    reads = [one["ReplicaProvisionedReadCapacityAutoScalingSettings"] for one in replicas]
    assert (reads[1]["MaximumUnits"], reads[0]) == (50, {"AutoScalingDisabled": True, "ScalingPolicies": []})
    indexes = [one["GlobalSecondaryIndexes"][0] for one in replicas]
    assert [one["ProvisionedWriteCapacityAutoScalingSettings"]["MaximumUnits"] for one in indexes] == [7, 7]
    assert policies(there) == [("theirs", 30)]


def test_a_keys_limits_hold_and_its_changes_are_audited(cluster):
    names, key_ids = ("companion-open", "companion-closed"), []

    def with_key(**limits):
        made = cluster.rest("POST", "keys/", {"name": "companion", **limits})[1]
        key_ids.append(made["access_key_id"])
        signed = signing(
            cluster, AWS_ACCESS_KEY_ID=key_ids[-1], AWS_SECRET_ACCESS_KEY=made["secret_access_key"]
        )
        wait_for(lambda: not refusal(signed.client(service="sts").get_caller_identity))
        return signed.client(service=SCALING)

    def register(client, name):
        return client.register_scalable_target(MinCapacity=5, MaxCapacity=9, **lane("Read", "by-n", name))

    try:
        for name in names:
            provisioned(cluster, name)
        closed = register(cluster.client(service=SCALING), names[1])["ScalableTargetARN"]
        limited, reader = with_key(tables=[names[0]]), with_key(read_only=True)
        arn = register(limited, names[0])["ScalableTargetARN"]
        assert [
            one["ScalableTargetARN"] for one in limited.describe_scalable_targets(**ALL)["ScalableTargets"]
        ] == [arn]
        assert reader.list_tags_for_resource(ResourceARN=closed)["Tags"] == {}
        for attempt in (
            lambda: register(limited, names[1]),
            lambda: limited.list_tags_for_resource(ResourceARN=closed),
            lambda: reader.tag_resource(ResourceARN=arn, Tags={"a": "1"}),
        ):
            with refused("AccessDeniedException"):
                attempt()

        def audited():
            entries = cluster.rest("GET", "audit/?action=table.set_scaling")[1]["results"]
            return sorted(
                (one["target"], one["outcome"]) for one in entries if one["details"].get("key") in key_ids
            )

        wait_for(lambda: audited() == [(names[1], "denied"), (names[0], "denied"), (names[0], "done")])
    finally:
        for key_id in key_ids:
            cluster.rest("DELETE", f"keys/{key_id}/")
        for name in names:
            refusal(cluster.client().delete_table, TableName=name)
