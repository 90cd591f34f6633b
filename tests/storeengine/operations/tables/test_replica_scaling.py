"""DescribeTableReplicaAutoScaling and UpdateTableReplicaAutoScaling."""

from dataclasses import replace

import pytest

from storeengine.errors import ResourceNotFoundError, ValidationError
from storeengine.operations.scaling.tracking import CONFIGURATION
from tests.fuzz.backend import WholeBackend
from tests.support.dynamodb import table_request, throughput

WRITES = "ProvisionedWriteCapacityAutoScalingUpdate"
OFF = {"ReplicaProvisionedReadCapacityAutoScalingUpdate": {"AutoScalingDisabled": True}}
HERE = {"RegionName": "us-east-1"}


def rules(**more):
    policy = {CONFIGURATION: {"TargetValue": 60, **more}}
    return {WRITES: {"MinimumUnits": 2, "MaximumUnits": 8, "ScalingPolicyUpdate": policy}}


@pytest.fixture
async def backend():
    backend = WholeBackend()
    for name, more in (("orders", {"ProvisionedThroughput": throughput(5, 5)}), ("on-demand", {})):
        await backend.operations.call("CreateTable", table_request(name, pk="S", **more))
        updates = [{"Create": {"RegionName": "eu-west-1"}}]
        await backend.operations.call("UpdateTable", {"TableName": name, "ReplicaUpdates": updates})
    return backend


@pytest.mark.parametrize(
    ("asked", "error", "words"),
    [
        ({}, ValidationError, "at least one update parameter"),
        ({"ReplicaUpdates": [HERE]}, ValidationError, "for region: 'us-east-1'"),
        ({"ReplicaUpdates": [HERE | OFF] * 2}, ValidationError, "more than once"),
        (
            {WRITES: {"MaximumUnits": 3}},
            ValidationError,
            "Parameters 'ScalingPolicyUpdate', 'MinimumUnits' are",
        ),
        ({WRITES: rules()[WRITES] | {"MinimumUnits": 9}}, ValidationError, "cannot be less than minimum"),
        (rules() | {"TableName": "on-demand"}, ValidationError, "BillingMode is PayPerRequest"),
        (rules() | {"TableName": "gone"}, ResourceNotFoundError, "Global table with name: 'gone'"),
        ({"ReplicaUpdates": [{"RegionName": "sa-east-1"} | OFF]}, ResourceNotFoundError, "no replica in"),
        ({"GlobalSecondaryIndexUpdates": [{"IndexName": "lost"}]}, ResourceNotFoundError, "do not exist"),
    ],
)
async def test_refusal(call, asked, error, words):
    with pytest.raises(error, match=words):
        await call("UpdateTableReplicaAutoScaling", **{"TableName": "orders"} | asked)


@pytest.mark.parametrize(
    "more", [{}, {"DisableScaleIn": False}, {"DisableScaleIn": True}, {"ScaleInCooldown": -1}]
)
async def test_a_policy_reads_back_as_it_was_given(backend, call, more):
    reply = await call("UpdateTableReplicaAutoScaling", TableName="orders", **rules(**more))
    [replica] = reply["TableAutoScalingDescription"]["Replicas"]
    [policy] = replica["ReplicaProvisionedWriteCapacityAutoScalingSettings"]["ScalingPolicies"]
    assert policy[CONFIGURATION] == {"TargetValue": 60, **more}
    assert backend.tables["orders"].definition.scaling[0].scales_in == (not more.get("DisableScaleIn"))


async def test_replicas_are_in_the_order_of_their_regions(backend, call, monkeypatch):
    async def peers(catalog, table):
        return [replace(table, region=region) for region in ("us-west-2", "eu-west-1")]

    monkeypatch.setattr("tests.fuzz.backend._Catalog.peers", peers)
    reply = await call("DescribeTableReplicaAutoScaling", TableName="orders")
    regions = [one["RegionName"] for one in reply["TableAutoScalingDescription"]["Replicas"]]
    assert regions == ["eu-west-1", "us-east-1", "us-west-2"]
