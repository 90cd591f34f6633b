from dataclasses import replace
from time import time

import orjson
import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from console.archive import records
from console.archive.parts import Records
from console.cluster.catalog.tables import entries, members
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.models import Region
from console.data.capacity.models import UsageSample
from console.designer.costs import auto_scaling
from storeengine.errors import ValidationError
from storeengine.items.scaling import Tracking
from storeengine.items.schema import Index, IndexKeys, KeyAttribute, KeySchema, TableDefinition, Throughput
from storeengine.operations.catalogs.tables import MemberChange
from storeengine.operations.tables.sharing import replica_of

pytestmark = pytest.mark.django_db

KEY = KeyAttribute("id", "S")
RULES = {"index": None, "direction": "write", "min_units": 2, "max_units": 500, "target_percent": 50}


@pytest.fixture
def table():
    index = Index("by-id", 1, True, IndexKeys((KEY,)), throughput=Throughput(10, 10))
    entries.create(TableDefinition("scaled", KeySchema(KEY), Throughput(10, 10), indexes=(index,)))
    CatalogEntry.objects.update(committed_version=1)
    return entries.load("scaled")[0]


def described():
    return auto_scaling.describe(entries.load("scaled")[0])


def capacities():
    return [one["units"] for one in described()["capacities"]]


def amend(**changes):
    """What only AWS clients can set."""

    def amended(table):
        return replace(table.definition, scaling=(replace(table.definition.scaling[0], **changes),))

    entries.update("scaled", amended)


def test_an_index_scales_up_and_down_on_its_own(table):
    auto_scaling.set_policies(table, 60, [RULES | {"index": "by-id"}])
    start = int(time())
    for at in range(start - 1, start + 5):
        UsageSample.objects.create(at=at, span_s=1, storage_id=table.part_id(1), direction="write", units=40)
    auto_scaling.scale_tables(start + 5)
    assert capacities() == [10, 10, 10, 80]
    auto_scaling.scale_tables(start + 21)
    assert capacities() == [10, 10, 10, 80]
    auto_scaling.scale_tables(start + 22)
    assert capacities() == [10, 10, 10, 2]
    assert [one["to_units"] for one in auto_scaling.describe(table)["activities"]] == [2, 80]


def test_scaling_goes_on_after_the_clock_is_set_back(table):
    auto_scaling.set_policies(table, 60, [RULES])
    start = int(time()) - 3600
    auto_scaling.scale_tables(start)
    auto_scaling.scale_tables(start + 20)
    assert capacities() == [10, 2, 10, 10]


def test_in_real_time_the_same_seconds_change_nothing(table):
    auto_scaling.set_policies(table, 1, [RULES])
    auto_scaling.scale_tables(time() + 60)
    assert capacities() == [10] * 4


@pytest.mark.parametrize("change", [{"index": "gone"}, {"direction": "read", "min_units": 501}, {}])
def test_bad_policies_leave_the_old_ones(table, change):
    auto_scaling.set_policies(table, 5, [RULES])
    with pytest.raises(ValidationError):
        auto_scaling.set_policies(table, 60, [RULES, RULES | change])
    assert described()["time_scale"] == 5


@pytest.mark.parametrize(
    ("used", "changes", "units"),
    [
        (40, {}, 80),
        (0, {}, 2),
        (40, {"tracking": None}, 10),
        (0, {"tracking": None, "min_units": 12}, 12),
        (40, {"suspended": ("DynamicScalingOutSuspended",)}, 10),
        (0, {"suspended": ("DynamicScalingInSuspended",)}, 10),
        (0, {"tracking": Tracking(50, 0, scales_in=False), "max_units": 8}, 8),
        (10**6, {"max_units": 10**6}, 40_000),
    ],
)
def test_a_target_moves_only_as_it_is_allowed_to(table, used, changes, units):
    auto_scaling.set_policies(table, 60, [RULES])
    start = int(time())
    amend(watching_from=start, **changes)
    UsageSample.objects.bulk_create(
        UsageSample(at=start + second, span_s=1, storage_id=table.id, direction="write", units=used)
        for second in range(20)
    )
    auto_scaling.scale_tables(start + 20)
    assert capacities() == [10, units, 10, 10]


def test_a_later_replica_has_its_sources_policies(table):
    policies = [RULES | {"direction": "read"}, RULES, RULES | {"index": "by-id", "max_units": 90}]
    auto_scaling.set_policies(table, 5, policies)
    Region.objects.create(name="eu-north-1")
    members.change("scaled", lambda own, _: MemberChange({"eu-north-1": replica_of(own.definition, 0)}))
    _, replica = entries.in_every_region("scaled")
    copied = auto_scaling.describe(replica)
    assert (copied["time_scale"], copied["policies"]) == (5, policies)


def test_an_older_archives_policies_are_restored(table):
    fields = {"table": 77, "serial": 1, "time_scale": 5, "watching_from": 1} | RULES
    del fields["index"]
    part = Records("costs.scalingpolicy", orjson.dumps([{"pk": 1, "fields": fields}]))
    records.Loader({77: table.id}).load(part)
    assert (described()["time_scale"], described()["policies"]) == (5, [RULES | {"index": "by-id"}])


def test_the_migration_moves_policies_into_the_definitions(table):
    loader = MigrationLoader(connection)
    migration = loader.get_migration("costs", "0003_scaling_in_definitions")
    before = loader.project_state(migration.dependencies)
    policy = before.apps.get_model("costs", "ScalingPolicy")
    rules = {name: value for name, value in RULES.items() if name != "index"}
    with connection.schema_editor() as editor:
        editor.create_model(policy)
    for serial in (1, 9):
        policy.objects.create(table_id=table.id, serial=serial, time_scale=5, watching_from=1, **rules)
    with connection.schema_editor() as editor:
        migration.apply(before, editor)
    assert (described()["time_scale"], described()["policies"]) == (5, [RULES | {"index": "by-id"}])
    assert CatalogEntry.objects.get().is_scaled
