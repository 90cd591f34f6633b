"""UpdateTable as a function of the table and the time, in states that a cluster passes through quickly."""

from contextlib import suppress
from dataclasses import replace

import pytest

from storeengine.errors import (
    LimitExceededError,
    ResourceInUseError,
    ResourceNotFoundError,
    ValidationError,
)
from storeengine.items.schema import Table
from storeengine.operations.requests.arns import stream_arn
from storeengine.operations.tables.definitions import parse_definition
from storeengine.operations.tables.descriptions import describe
from storeengine.operations.tables.updates import UPDATE_TABLE, check_update, updated_definition
from tests.support.dynamodb import attribute_definitions, index, table_request, throughput

HOUR_S = 3600
DAY_S = 24 * HOUR_S
MIDNIGHT = 20_000 * DAY_S
STREAM_ON = {"StreamSpecification": {"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"}}
STREAM_OFF = {"StreamSpecification": {"StreamEnabled": False}}
ON_DEMAND = {"BillingMode": "PAY_PER_REQUEST"}


def made(**members):
    definition = parse_definition("orders", table_request("orders", pk="S", **members), MIDNIGHT)
    return Table(1, "uuid", 1, False, MIDNIGHT, definition)


def updated(table, request, now=MIDNIGHT):
    UPDATE_TABLE.validate(request)
    check_update(request)
    return replace(table, definition=updated_definition(table, request, now))


def described(table, now=MIDNIGHT):
    return describe(table, "us-east-1", {}, now)


def units(read_units, write_units):
    return {"ProvisionedThroughput": throughput(read_units, write_units)}


def provisioned(read_units=5, write_units=5):
    return {"BillingMode": "PROVISIONED", **units(read_units, write_units)}


def actions(*updates):
    return {"GlobalSecondaryIndexUpdates": list(updates)}


def adding(name, **members):
    definition, types = index(name, **members)
    return actions({"Create": definition}) | {"AttributeDefinitions": attribute_definitions(types)}


def deleting(*names):
    return actions(*({"Delete": {"IndexName": name}} for name in names))


def changing(name, members):
    return actions({"Update": {"IndexName": name, **members}})


def attributes(table):
    return {each["AttributeName"]: each["AttributeType"] for each in described(table)["AttributeDefinitions"]}


PLAIN = made()
INDEXED = made(GlobalSecondaryIndexes=[index("by-a", a="S"), index("by-b", b="N", a="S")])
PROVISIONED = made(**units(100, 100), GlobalSecondaryIndexes=[index("by-a", units=(100, 100), a="S")])
LOCAL = made(sk="S", LocalSecondaryIndexes=[index("by-a", pk="S", a="S")])
FULL = made(GlobalSecondaryIndexes=[index(f"by-{number}", a="S") for number in range(20)])
BUILDING = updated(INDEXED, adding("by-c", c="B"))
DROPPING = updated(INDEXED, deleting("by-b"))

REFUSED = [
    (PLAIN, {}, ValidationError, "At least one of"),
    (PLAIN, actions(), ValidationError, "At least one of"),
    (PLAIN, actions({}), ValidationError, "GlobalSecondaryIndexUpdate.Delete must not be null"),
    (PLAIN, units(1, 1), ValidationError, "Neither ReadCapacityUnits nor"),
    (PLAIN, {"BillingMode": "PROVISIONED"}, ValidationError, "ProvisionedThroughput must be specified"),
    (PLAIN, STREAM_OFF, ValidationError, "Table has no stream to disable"),
    (made(**STREAM_ON), STREAM_ON, ValidationError, "Table already has an enabled stream"),
    (PLAIN, {"OnDemandThroughput": {"MaxReadRequestUnits": 0}}, ValidationError, "outside of valid range"),
    (PLAIN, adding("by-a", a="S") | {"AttributeDefinitions": []}, ValidationError, "Keys: [a]"),
    (PLAIN, adding("by-a", a="S") | {"AttributeDefinitions": None}, ValidationError, "is not specified"),
    (PROVISIONED, units(100, 100), ValidationError, "for the table will not change"),
    (PROVISIONED, changing("by-a", units(100, 100)), ValidationError, "for the index by-a will not change"),
    (PROVISIONED, changing("by-a", {}), ValidationError, "must be specified for index: by-a"),
    (PROVISIONED, changing("by-a", units(1, 40_001)), LimitExceededError, "per index maximum"),
    (PROVISIONED, adding("by-b", b="S"), ValidationError, "must be specified for index: by-b"),
    (INDEXED, provisioned() | changing("by-a", units(1, 1)), ValidationError, "specified for index: by-b"),
    (INDEXED, changing("by-a", units(1, 1)), ValidationError, "The only Updates for index: by-a"),
    (INDEXED, adding("by-a", a="S"), ValidationError, "already exists"),
    (INDEXED, deleting("by-a", "by-a"), ValidationError, "Only one global secondary index update per index"),
    (INDEXED, deleting("by-a", "by-b"), LimitExceededError, "Only 1 online index"),
    (INDEXED, deleting("absent"), ResourceNotFoundError, "Index absent"),
    (LOCAL, deleting("by-a"), ValidationError, "not a GlobalSecondaryIndex: by-a"),
    (LOCAL, adding("by-a", a="S"), ValidationError, "already exists"),
    (FULL, adding("more", a="S"), LimitExceededError, "per-table limit of 20"),
    (BUILDING, adding("by-d", d="S"), LimitExceededError, "Only 1 online index"),
    (BUILDING, deleting("by-a"), LimitExceededError, "Only 1 online index"),
    (DROPPING, deleting("by-b"), ResourceInUseError, "Index is being deleted"),
    (replace(PLAIN, committed_version=0), STREAM_ON, ResourceInUseError, "Table is being created"),
    (replace(PLAIN, version=2), STREAM_ON, ResourceInUseError, "Table is being updated"),
]


@pytest.mark.parametrize(("table", "body", "error", "words"), REFUSED)
def test_refusal(table, body, error, words):
    with pytest.raises(error) as caught:
        updated(table, body)
    assert words in caught.value.message


def test_new_index_backfills_once_the_ranges_know_of_it():
    for table, is_backfilling in ((replace(BUILDING, version=2), False), (BUILDING, True)):
        *others, new = described(table)["GlobalSecondaryIndexes"]
        assert (new["IndexStatus"], new["Backfilling"]) == ("CREATING", is_backfilling)
        assert [(each["IndexStatus"], "Backfilling" in each) for each in others] == [("ACTIVE", False)] * 2


def test_index_can_be_deleted_while_it_is_built():
    assert (
        described(updated(BUILDING, deleting("by-c")))["GlobalSecondaryIndexes"][-1]["IndexStatus"]
        == "DELETING"
    )


def test_attribute_definitions_are_those_of_the_keys():
    extra = {"AttributeDefinitions": attribute_definitions({"a": "S", "c": "B", "unused": "S"})}
    table = updated(INDEXED, adding("by-c", c="B", a="S") | extra)
    assert attributes(table) == {"a": "S", "b": "N", "c": "B", "pk": "S"}
    assert [key.type for key in table.definition.indexes[-1].keys.attributes] == ["B", "S"]
    assert attributes(DROPPING) == {"a": "S", "pk": "S"}


def test_streams_enabled_in_one_millisecond_have_their_own_arns():
    table = PLAIN
    for _ in range(20):
        table = updated(updated(table, STREAM_ON), STREAM_OFF)
    arns = [stream_arn("us-east-1", table, stream) for stream in table.definition.streams]
    assert len(set(arns)) == 20
    assert arns[0].endswith(":table/orders/stream/2024-10-04T00:00:00.000")
    assert described(table)["LatestStreamArn"] == arns[-1]


@pytest.mark.parametrize("request_for", [units, lambda *wanted: changing("by-a", units(*wanted))])
def test_a_day_allows_four_decreases_and_one_more_each_hour(request_for):
    table, allowed_at = PROVISIONED, []
    for minute in range(24 * 60):
        with suppress(LimitExceededError):
            table = updated(table, request_for(99 - len(allowed_at), 100), MIDNIGHT + 60 * minute)
            allowed_at.append(minute)
    assert allowed_at == [0, 1, 2, 3, *range(63, 24 * 60, 60)]
    updated(table, request_for(200, 200), MIDNIGHT + DAY_S - 1)
    updated(table, request_for(1, 1), MIDNIGHT + DAY_S)


def test_changes_of_throughput_are_dated_and_counted_by_day():
    table = updated(updated(PROVISIONED, units(50, 50), MIDNIGHT + 1), units(50, 200), MIDNIGHT + 2)
    assert described(table)["ProvisionedThroughput"] == throughput(50, 200) | {
        "NumberOfDecreasesToday": 1,
        "LastDecreaseDateTime": MIDNIGHT + 1,
        "LastIncreaseDateTime": MIDNIGHT + 2,
    }
    assert described(table, MIDNIGHT + DAY_S)["ProvisionedThroughput"]["NumberOfDecreasesToday"] == 0
    warm = described(table)["WarmThroughput"]
    assert (warm["ReadUnitsPerSecond"], warm["WriteUnitsPerSecond"]) == (100, 200)


def switched_back_and_forth(table, times):
    for _ in range(times):
        table = updated(updated(table, ON_DEMAND), provisioned())
    return table


def test_a_day_allows_four_switches_to_on_demand():
    table = switched_back_and_forth(made(**units(5, 5)), 4)
    with pytest.raises(LimitExceededError, match="PayPerRequest"):
        updated(table, ON_DEMAND, MIDNIGHT + DAY_S - 1)
    assert updated(table, ON_DEMAND, MIDNIGHT + DAY_S).definition.throughput is None


def test_table_without_throttling_changes_as_often_as_it_likes():
    table = made(**units(5, 5), Tags=[{"Key": "ringside:throttling", "Value": "off"}])
    table = switched_back_and_forth(table, 6)
    for read_units in range(10, 0, -1):
        table = updated(table, units(read_units, 5))
    assert described(table)["ProvisionedThroughput"]["NumberOfDecreasesToday"] == 9


def test_caps_are_merged_removed_and_cleared():
    table = made(OnDemandThroughput={"MaxReadRequestUnits": 7})
    table = updated(table, {"OnDemandThroughput": {"MaxWriteRequestUnits": 8}})
    assert described(table)["OnDemandThroughput"] == {"MaxReadRequestUnits": 7, "MaxWriteRequestUnits": 8}
    table = updated(table, {"OnDemandThroughput": {"MaxReadRequestUnits": -1}})
    assert described(table)["OnDemandThroughput"] == {"MaxWriteRequestUnits": 8}
    assert "OnDemandThroughput" not in described(updated(table, provisioned()))
