import pytest

from storeengine.errors import ValidationError
from storeengine.items.schema import Origin
from storeengine.operations.backups.overrides import restored_definition
from storeengine.operations.tables.definitions import parse_definition
from storeengine.operations.tables.throughput import parse_throughput
from tests.support.dynamodb import index, table_request, throughput

GLOBAL, LOCAL = index("by-g", ["x"], g="S"), index("by-l", pk="S", l="S")
WITH_UNITS = index("by-g", ["x"], (3, 4), g="S")
ON_DEMAND = {"GlobalSecondaryIndexes": [GLOBAL], "LocalSecondaryIndexes": [LOCAL]}
PROVISIONED = {"GlobalSecondaryIndexes": [WITH_UNITS], "ProvisionedThroughput": throughput(1, 2)}
TO_PROVISIONED = {"BillingModeOverride": "PROVISIONED", "ProvisionedThroughputOverride": throughput(5, 6)}


def restore(members, **overrides):
    source = parse_definition("old", table_request("old", pk="S", sk="S", **members), 0)
    return restored_definition(source, Origin("old", "label", 1), {"TargetTableName": "new", **overrides}, 2)


def units(read_units, write_units):
    return parse_throughput({"ProvisionedThroughput": throughput(read_units, write_units)})


def capacities(table):
    return [one.throughput for one in (table, *table.global_indexes)]


def test_capacity_is_kept_unless_it_is_overridden():
    assert capacities(restore(PROVISIONED)) == [units(1, 2), units(3, 4)]
    assert capacities(restore(PROVISIONED, BillingModeOverride="PAY_PER_REQUEST")) == [None, None]
    switched = restore(ON_DEMAND, **TO_PROVISIONED, GlobalSecondaryIndexOverride=[WITH_UNITS[0]])
    assert capacities(switched) == [units(5, 6), units(3, 4)]


def test_an_override_leaves_out_indexes_of_its_own_kind():
    assert [one.name for one in restore(ON_DEMAND, GlobalSecondaryIndexOverride=[]).indexes] == ["by-l"]
    assert [one.name for one in restore(ON_DEMAND, LocalSecondaryIndexOverride=[]).indexes] == ["by-g"]


def test_protection_and_the_owners_tags_stay_behind():
    tags = [{"Key": "team", "Value": "shop"}, {"Key": "ringside:throttling", "Value": "off"}]
    table = restore({"Tags": tags, "DeletionProtectionEnabled": True})
    assert (table.tags, table.deletion_protection) == ({"ringside:throttling": "off"}, False)


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        ({"BillingModeOverride": "PROVISIONED"}, "Must override ProvisionedThroughput"),
        ({"ProvisionedThroughputOverride": throughput(1, 1)}, "unless BillingMode is PROVISIONED"),
        (TO_PROVISIONED, "by-g"),
        ({"GlobalSecondaryIndexOverride": [index("other", g="S")[0]]}, "Index other does not match"),
        ({"GlobalSecondaryIndexOverride": [index("by-g", g="S")[0]]}, "Index by-g does not match"),
        ({"GlobalSecondaryIndexOverride": [index("by-g", ["x"], h="S")[0]]}, "Index by-g does not match"),
        ({"GlobalSecondaryIndexOverride": [GLOBAL[0], GLOBAL[0]]}, "by-g"),
        ({"LocalSecondaryIndexOverride": [GLOBAL[0]]}, "Index by-g does not match"),
    ],
)
def test_an_override_that_does_not_fit_is_refused(overrides, words):
    with pytest.raises(ValidationError, match=words):
        restore(ON_DEMAND, **overrides)
