"""How long lost writes are shown and stored. No node takes part."""

from dataclasses import replace
from datetime import timedelta

import pytest

from console.cluster.catalog.tables import entries
from console.cluster.catalog.tables.models import CatalogEntry
from console.data.regions import losses, thinning
from console.data.regions.models import LossList, LostWrite
from storeengine.items.keys import ItemKey
from storeengine.items.schema import KeyAttribute, KeySchema, Membership, Peer, TableDefinition
from storeengine.items.stored import StoredItem
from storeengine.operations.global_tables.losses import Loss
from storeengine.operations.storage.stamps import Stamp, Write

ITEM = {"id": {"S": "a"}, "text": {"S": "\0"}}


def make(name):
    return entries.create(TableDefinition(name, KeySchema(KeyAttribute("id", "S"))))


def member(table, *peers):
    membership = Membership("group", "", peers=tuple(Peer("far", one.id, 1, "active") for one in peers))
    return replace(table, definition=replace(table.definition, membership=membership))


def lose(table, *times):
    def write(at_us, region):
        return Write(ItemKey(b"a", b""), StoredItem.of(ITEM, 9).encoded, Stamp(at_us, region, {}))

    losses.keep(table, [Loss(write(at_us * 10**6, ""), write(10**9, "far")) for at_us in times])


def shown(table):
    lists = losses.lists_of([table])
    return [one["written_at"] for one in losses.describe([table], losses.listed(lists))], losses.total(lists)


@pytest.fixture
def table(db):
    return make("orders")


def test_they_belong_to_the_members_and_not_to_the_name(table):
    peer, newcomer = make("peer"), make("newcomer")
    lose(member(table, peer), 1, 2)
    assert shown(newcomer) == ([], 0)
    losses.share_with(member(newcomer, peer))
    assert shown(table) == shown(peer) == shown(newcomer) == ([2, 1], 2)
    assert shown(replace(table, resets=1)) == ([], 0)

    CatalogEntry.objects.exclude(id=newcomer.id).delete()
    thinning.thin()
    assert shown(make("orders")) == ([], 0)
    assert shown(newcomer) == ([2, 1], 2)

    CatalogEntry.objects.filter(id=newcomer.id).delete()
    thinning.thin()
    assert (LossList.objects.count(), LostWrite.objects.count()) == (0, 0)


@pytest.mark.parametrize("limit", ["LISTED_WRITES", "LISTED_BYTES"])
def test_few_are_stored_and_the_count_stays_exact(table, monkeypatch, limit):
    lose(member(table), 1, 2, 3, 4, 5)
    each = LostWrite.objects.first().size_bytes if limit == "LISTED_BYTES" else 1
    monkeypatch.setattr(thinning, limit, 2 * each)
    thinning.thin()
    lose(member(table), 1, 5)
    assert shown(table) == ([5, 4], 5)
    assert LostWrite.objects.exclude(item=None).count() == 2

    monkeypatch.setattr(thinning, "REMEMBERED_FOR", timedelta(0))
    thinning.thin()
    assert shown(table) == ([5, 4], 5)
    assert LostWrite.objects.count() == 2
