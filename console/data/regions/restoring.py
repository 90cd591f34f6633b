"""Bringing a lost write back, as an ordinary write that is conditional on what the user was shown."""

from collections.abc import Sequence

import orjson
from django.utils import timezone

from console.cluster import runtime
from console.cluster.catalog import region_list
from console.data.regions import copies, losses
from console.data.regions.models import LostWrite
from console.data.tables.contexts import Contexts
from console.data.tables.items import Items
from storeengine import regions
from storeengine.errors import ConditionFailedError, ResourceNotFoundError, ValidationError
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.items.values import parse_item
from storeengine.operations.requests.keys import exact_key


def current(write: LostWrite, tables: Sequence[Table]) -> Document:
    """The item now. The winner's Region is asked, as no other is sure to have heard of the winner."""
    replicas = _open_replicas(write, tables)
    table = replicas.get(write.winner_region) or next(iter(replicas.values()))
    key = parse_item(orjson.loads(write.key))
    copy = runtime.run(lambda cluster: copies.copy_in(cluster, table, exact_key(table.definition.keys, key)))
    return copy | {"context": Contexts(table.uuid, key).of(copy["Item"])}


def restore(
    write: LostWrite, tables: Sequence[Table], region: str, context: str, merged: Document | None
) -> None:
    """Write `merged`, or else what was lost."""
    if (table := _open_replicas(write, tables).get(region_list.find(region))) is None:
        raise ValidationError(f"{write.table_name} has no replica in {region}.")
    key = parse_item(orjson.loads(write.key))
    raw = merged if merged is not None else write.item and orjson.loads(write.item)
    item = None if raw is None else parse_item(raw)
    if item is not None and any(item.get(name) != value for name, value in key.items()):
        raise ValidationError("Item must have the key of the write that was lost.")
    with regions.place_of(table):
        items = Items(table.name, None)
        try:
            if item is None:
                items.delete({"Key": key}, context)
            else:
                items.put({"Item": item}, context)
        except ConditionFailedError as error:
            # A repeat after a lost reply finds its own work.
            if error.fields["context"] != Contexts(table.uuid, key).of(item):
                raise
    write.restored_at = timezone.now()
    LostWrite.objects.filter(id=write.id).update(restored_at=write.restored_at)


def _open_replicas(write: LostWrite, tables: Sequence[Table]) -> dict[str, Table]:
    found = {one.region: one for one in losses.shown_by(write.loss_list, tables) if one.takes_requests}
    if not found:
        raise ResourceNotFoundError(f"There is no table named {write.table_name}.")
    return found
