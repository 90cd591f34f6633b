"""Requests that manage tables, damaged at random: each is served, or refused and changes nothing."""

import json
import random

import orjson
import pytest

from storeengine.errors import RequestError
from storeengine.items.schema import TableDefinition
from tests.support.dynamodb import attribute_definitions, index, table_request, throughput
from tests.support.mutations import mutate

TABLE = {"TableName": "full"}
RESOURCE = {"ResourceArn": "arn:aws:dynamodb:us-east-1:000000000000:table/full"}
TAGS = [{"Key": "ringside:throttling", "Value": "strict"}, {"Key": "env", "Value": ""}]
FULL = table_request(
    "full",
    pk="S",
    sk="N",
    LocalSecondaryIndexes=[index("by-a", "KEYS_ONLY", pk="S", a="B")],
    GlobalSecondaryIndexes=[index("by-b", ["x"], b="S", sk="N")],
    OnDemandThroughput={"MaxReadRequestUnits": 5, "MaxWriteRequestUnits": 5},
    WarmThroughput={"ReadUnitsPerSecond": 20_000},
    StreamSpecification={"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"},
    SSESpecification={"Enabled": True, "SSEType": "KMS", "KMSMasterKeyId": "1234"},
    TableClass="STANDARD",
    Tags=TAGS,
)
UNITS = {"ProvisionedThroughput": throughput(1, 2)}
SEEDS = {
    "CreateTable": FULL | {"TableName": "new"},
    "UpdateTable": {
        **TABLE,
        **UNITS,
        "BillingMode": "PROVISIONED",
        "AttributeDefinitions": attribute_definitions({"c": "N"}),
        "GlobalSecondaryIndexUpdates": [
            {"Create": index("by-c", units=(1, 1), c="N")[0]},
            {"Update": {"IndexName": "by-b", **UNITS}},
        ],
    },
    "TagResource": RESOURCE | {"Tags": TAGS},
    "UntagResource": RESOURCE | {"TagKeys": ["env"]},
    "ListTagsOfResource": RESOURCE,
    "UpdateTimeToLive": TABLE | {"TimeToLiveSpecification": {"Enabled": True, "AttributeName": "until"}},
    "UpdateContinuousBackups": TABLE
    | {"PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": False}},
}


@pytest.mark.parametrize("rounds", [1000, pytest.param(30_000, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("operation", SEEDS)
async def test_no_damage_gives_a_500_or_a_definition_that_cannot_be_loaded(backend, call, operation, rounds):
    await call("CreateTable", **FULL)
    before = {"full": backend.tables["full"]}
    await call(operation, **SEEDS[operation])
    chance = random.Random(operation)
    for _ in range(rounds):
        backend.tables = dict(before)
        request = orjson.loads(orjson.dumps(SEEDS[operation]))
        for _ in range(chance.randint(1, 3)):
            mutate(request, chance)
        try:
            orjson.dumps(await backend.operations.call(operation, request))
        except RequestError as error:
            status = error.status
        else:
            status = 200
        assert status == 200 or (status, backend.tables) == (400, before), request
        for table in backend.tables.values():
            stored = json.dumps(table.definition.to_document())
            assert TableDefinition.from_document(json.loads(stored)) == table.definition, request
