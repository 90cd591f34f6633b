import json

import pytest

from storeengine.errors import ValidationError
from storeengine.items.schema import TableDefinition
from tests.support.dynamodb import attribute_definitions, index, table_request, throughput

UNITS = {"ProvisionedThroughput": throughput(5, 5)}
FIFTY_TAGS = {f"k{number}": "" for number in range(50)}


def new(**members):
    return table_request("new", pk="S", sk="N", **members)


def with_global(*indexes, **members):
    return new(GlobalSecondaryIndexes=list(indexes), **members)


def with_local(*indexes):
    return new(LocalSecondaryIndexes=list(indexes))


def projecting(**projection):
    definition, types = index("by-a", a="S")
    return with_global((definition | {"Projection": projection}, types))


def keyed(roles):
    """A table with a global index whose key attributes are H for HASH and R for RANGE."""
    keys = [
        {"AttributeName": f"a{place}", "KeyType": "HASH" if role == "H" else "RANGE"}
        for place, role in enumerate(roles)
    ]
    definition = index("wide")[0] | {"KeySchema": keys}
    return with_global((definition, {key["AttributeName"]: "S" for key in keys}))


def tagged(tags):
    return new(Tags=[{"Key": key, "Value": value} for key, value in tags.items()])


def many(count, projection="ALL", **keys):
    return [index(f"{'-'.join(keys)}-{number}", projection, **keys) for number in range(count)]


TWENTY_NAMES = [f"n{number}" for number in range(20)]
REFUSED = [
    (with_global(), "List of GlobalSecondaryIndexes is empty"),
    (with_local(), "List of LocalSecondaryIndexes is empty"),
    (with_global(index("ab", a="S")), "'ab' at 'globalSecondaryIndexes.1.member.indexName'"),
    (with_global(*many(21, a="S")), "GlobalSecondaryIndex count exceeds the per-table limit of 20"),
    (with_local(*many(6, pk="S", a="S")), "LocalSecondaryIndexes exceeds per-table limit of 5"),
    (with_local(index("by-a", pk="S")), "Index KeySchema does not have a range key for index: by-a"),
    (with_local(index("by-a", a="S", sk="N")), "index hash key: a, table hash key: pk"),
    (
        table_request("new", pk="S", LocalSecondaryIndexes=[index("by-a", pk="S", a="S")]),
        "Table KeySchema does not have a range key",
    ),
    (
        with_global(index("same", a="S"), LocalSecondaryIndexes=[index("same", pk="S", a="S")]),
        "Duplicate index name: same",
    ),
    (with_global((index("by-a", a="S")[0], {})), "Keys: [a], AttributeDefinitions: [pk, sk]"),
    (
        with_global(index("by-sk", sk="N"))
        | {"AttributeDefinitions": attribute_definitions({"pk": "S", "sk": "N", "x": "S"})},
        "Some AttributeDefinitions are not used. AttributeDefinitions: [pk, sk, x], keys used: [pk, sk]",
    ),
    (keyed("RH"), "The first KeySchemaElement is not a HASH key type"),
    (keyed("HRH"), "must precede"),
    (keyed("HHHHH"), "allowed number of HASH"),
    (keyed("HRRRRR"), "allowed number of RANGE"),
    (projecting(), "Unknown ProjectionType: null"),
    (projecting(ProjectionType="INCLUDE"), "NonKeyAttributes is not specified"),
    (projecting(ProjectionType="ALL", NonKeyAttributes=["x"]), "is ALL, but NonKeyAttributes is specified"),
    (projecting(ProjectionType="INCLUDE", NonKeyAttributes=["x", "x"]), "Duplicate element"),
    (projecting(ProjectionType="INCLUDE", NonKeyAttributes=[*TWENTY_NAMES, "x"]), "equal to 20"),
    (with_global(*many(5, TWENTY_NAMES, a="S"), index("last", ["n0"], a="S")), "exceeds limit of 100"),
    (with_global(index("by-a", units=(1, 1), a="S")), "should not be specified for index: by-a"),
    (with_global(index("by-a", a="S"), **UNITS), "ProvisionedThroughput is not specified for index: by-a"),
    (new(ProvisionedThroughput=throughput(10**12 + 1, 1)), "for ReadCapacityUnits is out of bounds"),
    (new(OnDemandThroughput={"MaxReadRequestUnits": 1}, **UNITS), "table BillingMode is PROVISIONED"),
    (new(OnDemandThroughput={"MaxWriteRequestUnits": -1}), "outside of valid range"),
    (new(WarmThroughput={"ReadUnitsPerSecond": 11_999}), "lower than initial throughput"),
    (new(StreamSpecification={"StreamEnabled": True}), "is required"),
    (new(StreamSpecification={"StreamEnabled": False, "StreamViewType": "KEYS_ONLY"}), "stream disabled"),
    (new(SSESpecification={"Enabled": True, "SSEType": "AES256"}), "AES256 is not supported"),
    (new(SSESpecification={"Enabled": False, "SSEType": "KMS"}), "if Enabled is false"),
    (new(TableClass="COLD"), "'COLD' at 'tableClass'"),
    (new(Tags=[{"Key": "a", "Value": "b"}] * 2), "Duplicate Tag Keys"),
    (tagged(FIFTY_TAGS | {"more": ""}), "Number of Tags exceed"),
    (tagged(dict.fromkeys(FIFTY_TAGS, "v" * 256)), "Tag set size"),
    (tagged({"aws:owner": "me"}), "cannot be prefixed with aws:"),
    (tagged({"owner": "<me>"}), "The Tag Value provided is invalid"),
    (tagged({"ringside:throttling": "maybe"}), "must be one of [on, strict, off], not 'maybe'"),
    (tagged({"ringside:throtling": "on"}), "no setting 'ringside:throtling'"),
]
AT_A_LIMIT = [
    with_global(*many(20, a="S"), LocalSecondaryIndexes=many(5, TWENTY_NAMES, pk="S", a="S")),
    keyed("HHHHRRRR"),
    tagged(FIFTY_TAGS),
    tagged({"café 名前": "a+b-c=d.e_f:g/h@i"}),
    new(ProvisionedThroughput=throughput(40_000, 40_000)),
    new(OnDemandThroughput={}, WarmThroughput={"ReadUnitsPerSecond": 12_000}),
]


@pytest.mark.parametrize(("body", "words"), REFUSED)
async def test_refusal(backend, call, body, words):
    with pytest.raises(ValidationError) as caught:
        await call("CreateTable", **body)
    assert words in caught.value.message
    assert "new" not in backend.tables


@pytest.mark.parametrize("body", AT_A_LIMIT)
async def test_definition_at_a_limit_is_accepted_and_can_be_stored(backend, call, body):
    await call("CreateTable", **body)
    definition = backend.tables["new"].definition
    assert TableDefinition.from_document(json.loads(json.dumps(definition.to_document()))) == definition
    assert [each.serial for each in definition.indexes] == list(range(1, definition.last_serial + 1))


async def test_key_of_many_attributes_is_described_as_given(call):
    body = keyed("HHRRR")
    [described] = (await call("CreateTable", **body))["TableDescription"]["GlobalSecondaryIndexes"]
    assert described["KeySchema"] == body["GlobalSecondaryIndexes"][0]["KeySchema"]


@pytest.mark.parametrize(("tags", "mode"), [({}, "on"), ({"ringside:throttling": "strict"}, "strict")])
async def test_tag_chooses_throttling(backend, call, tags, mode):
    await call("CreateTable", **tagged(tags))
    assert backend.tables["new"].definition.throttling == mode
