from time import time

import pytest

from console.cluster.catalog.tables import entries, members
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.models import Region
from console.data.capacity.models import UsageSample
from console.designer.costs import auto_scaling
from storeengine.errors import ValidationError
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


def capacities():
    return [one["units"] for one in auto_scaling.describe(entries.load("scaled")[0])["capacities"]]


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
    assert auto_scaling.describe(table)["time_scale"] == 5


def test_a_later_replica_has_the_write_policies(table):
    writes = [RULES, RULES | {"index": "by-id", "max_units": 90}]
    auto_scaling.set_policies(table, 5, [*writes, RULES | {"direction": "read"}])
    Region.objects.create(name="eu-north-1")
    members.change("scaled", lambda *_: MemberChange({"eu-north-1": replica_of(table.definition, 0)}))
    _, replica = entries.in_every_region("scaled")
    described = auto_scaling.describe(replica)
    assert (described["time_scale"], described["policies"]) == (5, writes)
