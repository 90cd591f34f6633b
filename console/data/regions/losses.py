"""Keeping the writes that lost, and finding those of a table."""

from collections.abc import Collection, Sequence
from hashlib import blake2b

import orjson
from django.db import transaction
from django.db.models import Count, QuerySet

from console.cluster.catalog.region_list import name_of
from console.cluster.catalog.tables import entries
from console.data.regions.models import LossList, LostWrite
from console.data.tables.versions import describe_place
from storeengine.items.keys import ItemKey, key_value
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Document, Item
from storeengine.operations.global_tables.losses import Loss
from storeengine.operations.storage.stamps import Write, membership_of


@transaction.atomic
def keep(table: Table, losses: Sequence[Loss]) -> None:
    """Those that it has already are passed over."""
    loss_list, _ = LossList.everywhere.select_for_update().get_or_create(
        sandbox=table.sandbox, group=membership_of(table).group, resets=table.resets
    )
    _show_to_members(loss_list, table)
    LostWrite.everywhere.bulk_create(
        (_row(loss_list, table, *loss) for loss in losses), ignore_conflicts=True
    )


@transaction.atomic
def share_with(newcomer: Table) -> None:
    """A new replica shows what its peers do, even if it outlives them all."""
    peer_ids = [peer.table_id for peer in membership_of(newcomer).peers]
    for loss_list in LossList.everywhere.select_for_update().filter(table_ids__overlap=peer_ids):
        _show_to_members(loss_list, newcomer)


def table_names() -> set[str]:
    """Of the sandbox's global tables, and of those that lost writes while they were global."""
    tables = entries.in_sandbox(deleting=False)
    former = (table for one in lists_of(tables) for table in shown_by(one, tables))
    return {table.name for table in tables if table.definition.membership} | {table.name for table in former}


def lists_of(tables: Collection[Table]) -> list[LossList]:
    found = LossList.objects.filter(table_ids__overlap=[table.id for table in tables])
    return [one for one in found if shown_by(one, tables)]


def shown_by(loss_list: LossList, tables: Collection[Table]) -> list[Table]:
    """A large table keeps its id through a reset of its sandbox."""
    return [one for one in tables if one.id in loss_list.table_ids and one.resets <= loss_list.resets]


def listed(lists: Collection[LossList]) -> QuerySet[LostWrite]:
    return LostWrite.everywhere.filter(loss_list__in=lists).exclude(key="")


def total(lists: Collection[LossList]) -> int:
    """In one statement, as thinning moves writes from one figure to the other."""
    counts = LossList.everywhere.filter(id__in=[one.id for one in lists]).annotate(rows=Count("writes"))
    return sum(map(sum, counts.values_list("forgotten", "rows")))


def describe(tables: Collection[Table], writes: Sequence[LostWrite]) -> list[Document]:
    by_list = {one.id: shown_by(one, tables)[0] for one in lists_of(tables)}
    return [_described(by_list[one.loss_list_id], one) for one in writes if one.loss_list_id in by_list]


def key_of(table: Table, key: ItemKey) -> Item:
    parts = zip(table.definition.keys.attributes, (key.partition, key.sort), strict=False)
    return {attribute.name: key_value(attribute.type, part) for attribute, part in parts}


def _described(table: Table, write: LostWrite) -> Document:
    def side(item: str | None, region: str, at_us: int, request: str) -> Document:
        return {
            "Item": item and orjson.loads(item),
            "region": name_of(region),
            "written_at": at_us / 1e6,
            "request": request or None,
        }

    return {
        "id": write.id,
        **describe_place(table, orjson.loads(write.key)),
        **side(write.item, write.region, write.at_us, write.request),
        "winner": side(write.winner_item, write.winner_region, write.winner_at_us, write.winner_request),
        "at": write.listed_at.timestamp(),
        "restored_at": write.restored_at and write.restored_at.timestamp(),
    }


def _show_to_members(loss_list: LossList, table: Table) -> None:
    members = {table.id, *(peer.table_id for peer in membership_of(table).peers)}
    if newcomers := members.difference(loss_list.table_ids):
        loss_list.table_ids += sorted(newcomers)
        loss_list.save(update_fields=["table_ids"])


def _row(loss_list: LossList, table: Table, loser: Write, winner: Write) -> LostWrite:
    key, item, winner_item = orjson.dumps(key_of(table, loser.key)), _text(loser.item), _text(winner.item)
    return LostWrite(
        sandbox=table.sandbox,
        loss_list=loss_list,
        group=loss_list.group,
        table_name=table.name,
        item_id=blake2b(key, digest_size=16).digest(),
        key=key.decode(),
        region=loser.stamp.region,
        at_us=loser.stamp.at_us,
        request=loser.stamp.request,
        item=item,
        winner_region=winner.stamp.region,
        winner_at_us=winner.stamp.at_us,
        winner_request=winner.stamp.request,
        winner_item=winner_item,
        size_bytes=len(item or "") + len(winner_item or ""),
    )


def _text(item: bytes | None) -> str | None:
    return None if item is None else orjson.dumps(StoredItem(item).decode()).decode()
