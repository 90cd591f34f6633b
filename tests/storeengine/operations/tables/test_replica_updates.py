from dataclasses import replace

import pytest

from storeengine.capacity.limits import Direction
from storeengine.capacity.throttler import Throttler
from storeengine.errors import AccessDeniedError, RequestError
from storeengine.items import memberships
from storeengine.items.schema import Membership, Origin, Table, Throughput
from storeengine.items.stored import StoredItem
from storeengine.operations.metering.replicated import charge_replicated
from storeengine.operations.storage.store import Written
from storeengine.operations.tables import replicas
from storeengine.operations.tables.definitions import parse_definition
from storeengine.operations.tables.sharing import following, replica_of
from storeengine.operations.tables.updates import UPDATE_TABLE, check_replica_update, updated_definition
from tests.support.dynamodb import index, key, table_request, throughput

STRONG = {"MultiRegionConsistency": "STRONG"}
KMS = {"Enabled": True, "SSEType": "KMS", "KMSMasterKeyId": "alias/mine"}


def alone(changes=None, **request):
    definition = parse_definition("orders", table_request("orders", pk="S", sk="N", **request), 0)
    return {"a": Table(1, "", 1, False, 0, replace(definition, **changes or {}))}


def group(names, *, is_strong=False, **request):
    definition = alone(**request)["a"].definition
    definitions = {
        number: memberships.as_member(definition, Membership("g", name, is_strong=is_strong), 0)
        for number, name in enumerate(names)
    }
    linked = memberships.linked(definitions)
    return {name: Table(number, "", 1, False, 0, linked[number]) for number, name in enumerate(names)}


def updates(verb, names, member="ReplicaUpdates", **more):
    return {member: [{verb: {"RegionName": name, **more}} for name in names]}


def witness(verb, name):
    return updates(verb, name, "GlobalTableWitnessUpdates")


def change(members, request):
    UPDATE_TABLE.validate(request)
    check_replica_update(request, "a")
    return replicas.member_change(members["a"], members, request, 0, has_items=False)


def building():
    table = alone(GlobalSecondaryIndexes=[index("by-x", x="S")])["a"]
    return alone({"indexes": (replace(table.definition.indexes[0], state="building"),)})


RESTORING = {"a": replace(alone({"origin": Origin("old", "", 0)})["a"], committed_version=0)}
READS = {"ProvisionedThroughputOverride": {"ReadCapacityUnits": 20}}
LOST = {"IndexName": "lost"}
REFUSALS = [
    (alone(), STRONG, "At least one of"),
    (alone(), witness("Create", "b"), "At least one of"),
    (alone(), {"ReplicaUpdates": [{}]}, "no actions specified"),
    (
        alone(),
        {"ReplicaUpdates": [{"Create": {"RegionName": "b"}, "Delete": {"RegionName": "c"}}]},
        "one type of",
    ),
    (alone(), updates("Create", "b") | witness("Create", "c") | {"TableClass": "STANDARD"}, "or witnesses"),
    (alone(), updates("Create", "b") | witness("Create", "a") | STRONG, "witness in the same region"),
    (alone(), updates("Create", "b") | {"TableClass": "STANDARD"}, "only operation"),
    (alone(), updates("Create", "a"), "Cannot add or delete the local region"),
    (alone(), updates("Create", "b") | witness("Create", "b") | STRONG, "Cannot target multiple"),
    (alone(), updates("Create", "bc"), "more than one create or delete"),
    (alone(), updates("Create", "b") | witness("Create", "c"), "must be set as STRONG"),
    (alone(), updates("Create", "bb") | STRONG, "Unsupported replica count"),
    (alone(), updates("Create", "bc") | witness("Create", "d") | STRONG, "Unsupported replica count"),
    (alone(), updates("Delete", "b"), "request was not found"),
    (alone(), updates("Update", "a", TableClassOverride="STANDARD"), "request was not found"),
    (group("ab"), updates("Delete", "c"), r"without these replicas: \[c\]"),
    (group("ab"), updates("Update", "b", **READS), "when BillingMode is PAY_PER_REQUEST"),
    (alone(), updates("Create", "b", KMSMasterKeyId="k"), "encrypted with a KMS key"),
    (group("ab"), updates("Update", "b", GlobalSecondaryIndexes=[LOST | READS]), "no global secondary"),
    (group("ab"), updates("Update", "b", GlobalSecondaryIndexes=[LOST]), "no actions specified"),
    (alone({"ttl_attribute": "until"}), updates("Create", "bc") | STRONG, "time to live"),
    (alone(LocalSecondaryIndexes=[index("loc", pk="S", x="S")]), updates("Create", "bc") | STRONG, "local"),
    (alone(Replication={"Mode": "leaderless"}), updates("Create", "b"), "leaderless"),
    (RESTORING, updates("Create", "b"), "Table is being created"),
    (building(), updates("Create", "b"), "An index is being created"),
    (group("ab"), updates("Create", "b"), "already existed as tables"),
    (group("ab"), updates("Update", "b"), "no actions specified"),
    (group("ab"), updates("Disassociate", "b"), "does not support the Disassociate"),
    (group("ab"), updates("Create", "cd") | STRONG, "unsupported on existing"),
    (group("abc"), updates("Delete", "bc"), "more than one create or delete"),
    (group("abc", is_strong=True), updates("Delete", "b"), "only one table replica"),
    (group("abc", is_strong=True), updates("Delete", "bc") | STRONG, "Only Replica Create"),
    (group("abc", is_strong=True), updates("Create", "d"), "Cannot add replicas"),
    (
        group("abc", is_strong=True),
        updates("Delete", "b") | witness("Delete", "c"),
        "witnesses were not part",
    ),
]


@pytest.mark.parametrize(("members", "asked", "words"), REFUSALS, ids=[one[2] for one in REFUSALS])
def test_refusal(members, asked, words):
    with pytest.raises(RequestError, match=words):
        change(members, asked)


@pytest.mark.parametrize(
    "asked",
    [
        updates("Create", "bb"),
        updates("Create", "b", **READS),
        updates("Create", "b", GlobalSecondaryIndexes=[LOST | READS]),
    ],
)
def test_a_new_replica_ignores_what_does_not_apply(asked):
    assert change(alone(), asked) == change(alone(), updates("Create", "b"))


def test_a_witness_leaves_with_the_replica():
    members = group("abc", is_strong=True)
    definitions = {one.id: one.definition for one in members.values()}
    definitions[2] = replace(definitions[2], membership=replace(definitions[2].membership, is_witness=True))
    linked = memberships.linked(definitions)
    members = {name: replace(one, definition=linked[one.id]) for name, one in members.items()}
    with pytest.raises(RequestError, match="does not include all witnesses"):
        change(members, updates("Delete", "b"))
    assert change(members, updates("Delete", "b") | witness("Delete", "c")).leaving == ("b", "c")


async def test_a_key_for_other_tables_adds_no_replica(backend):
    limited = backend.operations.limited_to(frozenset({"sorted"}))
    with pytest.raises(AccessDeniedError):
        await limited.call("UpdateTable", {"TableName": "simple", **updates("Create", "b")})


def followed(peer, table, **request):
    return following(peer, table.definition, updated_definition(table, request, 1))


def test_an_override_lasts_until_its_base_value_changes():
    members = group("ab", ProvisionedThroughput=throughput(5, 5))
    table, peer = members["a"], change(members, updates("Update", "b", **READS)).updated["b"]
    assert followed(peer, table, ProvisionedThroughput=throughput(5, 9)).throughput == Throughput(20, 9)
    assert followed(peer, table, ProvisionedThroughput=throughput(6, 5)).throughput == Throughput(6, 5)
    assert followed(peer, table, BillingMode="PAY_PER_REQUEST").throughput is None
    assert followed(peer, table, DeletionProtectionEnabled=True) == peer
    back = updates("Update", "b", ProvisionedThroughputOverride={})
    members["b"] = replace(members["b"], definition=peer)
    assert change(members, back).updated["b"].throughput == Throughput(5, 5)


def test_the_kind_of_encryption_is_shared_and_the_key_is_not():
    plain, keyed = group("ab"), group("ab", SSESpecification=KMS)
    assert followed(plain["b"].definition, plain["a"], SSESpecification=KMS).kms_key == "alias/aws/dynamodb"
    peer, other = keyed["b"].definition, KMS | {"KMSMasterKeyId": "alias/other"}
    assert followed(peer, keyed["a"], SSESpecification=other).kms_key == "alias/mine"
    assert followed(peer, keyed["a"], SSESpecification={"Enabled": False}).kms_key is None
    assert replica_of(peer, 0).kms_key == "alias/aws/dynamodb"


def test_replicated_units_are_counted_and_throttle_nobody():
    table = group("ab", ProvisionedThroughput=throughput(1, 1))["a"]
    engine, api = Throttler(lambda: 0.0), Throttler(lambda: 0.0)
    for _ in range(1000):
        charge_replicated(engine, table, Written(None, StoredItem.of(key("a", 1), 10)))
    usage = engine.take_usage()
    assert [one.units for one in usage.values()] == [1000]
    api.share([table], {lane: [one] for lane, one in usage.items()})
    for throttler in (engine, api):
        assert throttler.lane(table, None, Direction.WRITE).is_as_new(0.0)
