"""What a recording that keeps values holds: the tables as they were at its start, and its requests."""

import zlib
from collections.abc import Collection, Iterator

import msgspec
from django.db import transaction

from console.cluster import runtime
from console.cluster.catalog.tables import entries
from console.data.backups import reading
from console.traffic.log.models import KeptRequest, KeptTable
from console.traffic.model.kept import MAX_REQUESTS, Kept, Room
from storeengine import regions
from storeengine.errors import LimitExceededError
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.stored import StoredItem
from storeengine.leader.cuts.service import Cut
from storeengine.leaderless.versions import versions_of
from storeengine.operations.backups.storage import unpack_versions

MAX_ITEMS = 100_000
MAX_DATA_BYTES = 32 << 20


def read_tables(only: Collection[str] | None = None) -> list[KeptTable]:
    """The home Region's tables at one cut, for `keep_tables`. Raises LimitExceededError."""
    with regions.entered(regions.HOME):
        found = entries.load(deleting=False, is_restoring=False)
    tables = [one for one in found if one.is_serving and (only is None or one.name in only)]
    if not tables:
        return []
    rows, count, size_bytes = [], 0, 0
    with reading.at_a_cut(runtime.run) as cut:
        for table in tables:
            items = []
            for item in _items_of(table, cut):
                count, size_bytes = count + 1, size_bytes + item.size
                if count > MAX_ITEMS or size_bytes > MAX_DATA_BYTES:
                    raise LimitExceededError(
                        f"A recording that keeps values copies the tables first, up to {MAX_ITEMS:,} items "
                        f"and {MAX_DATA_BYTES >> 20} MB. With {table.name} they hold more. "
                        "Record in a sandbox that has a sample of the data."
                    )
                items.append(item.encoded)
            definition, packed = msgspec.json.encode(table.definition), msgspec.msgpack.encode(items)
            rows.append(KeptTable(name=table.name, definition=definition, items=zlib.compress(packed, 1)))
    return rows


def keep_tables(recording: int, rows: list[KeptTable]) -> None:
    for row in rows:
        row.recording = recording
    KeptTable.objects.bulk_create(rows)


def definitions(recording: int) -> dict[str, TableDefinition]:
    rows = KeptTable.objects.filter(recording=recording).values_list("name", "definition")
    return {name: msgspec.json.decode(definition, type=TableDefinition) for name, definition in rows}


def items(recording: int, name: str) -> list[StoredItem]:
    packed = KeptTable.objects.get(recording=recording, name=name).items
    return [*map(StoredItem, msgspec.msgpack.decode(zlib.decompress(packed)))]


def requests(recording: int) -> tuple[list[Kept], bool]:
    """In the order of their answers, and whether there were more than are kept.

    Each `api` process has the limits to itself. All end where the first of them did, so none is left out.
    """
    rows = KeptRequest.objects.filter(recording=recording).order_by("at", "id")
    found: list[Kept] = []
    room = Room(recording)
    for body in rows.values_list("body", flat=True)[: MAX_REQUESTS + 1]:
        if not (body and room.take(len(body))):
            return found, True
        found.append(msgspec.json.decode(body, type=Kept))
    return found, False


@transaction.atomic
def forget(recording: int) -> None:
    for model in (KeptRequest, KeptTable):
        model.everywhere.filter(recording=recording).delete()


def _items_of(table: Table, cut: Cut) -> Iterator[StoredItem]:
    for values in reading.pieces(runtime.run, table, cut):
        for value in values:
            if table.definition.replication is None:
                yield StoredItem(value)
            else:
                versions = sorted(versions_of(unpack_versions(b"", value)), key=lambda one: -one.written_at)
                yield next(one.item for one in versions if one.item)
