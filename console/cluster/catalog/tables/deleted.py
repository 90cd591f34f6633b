"""The deleted tables whose streams are still kept."""

import json
from collections.abc import Iterable
from dataclasses import replace
from time import time

from console.cluster.catalog.tables.models import DeletedTable
from storeengine.items.schema import Table, TableDefinition


def keep(table: Table) -> None:
    """Note what reading a table's streams takes, if it has any. Every range has committed its deletion."""
    streams = tuple(
        replace(stream, disabled_at=stream.disabled_at or time())
        for stream in table.definition.streams
        if not stream.deleting
    )
    if streams:
        definition = TableDefinition(table.name, table.definition.keys, streams=streams)
        DeletedTable.objects.create(
            id=table.id, name=table.name, uuid=table.uuid, definition=json.dumps(definition.to_document())
        )


def load(name: str = "") -> list[Table]:
    """Those that had a name, or all if it is empty."""
    return _tables(DeletedTable.objects.filter(name=name) if name else DeletedTable.objects.all())


def in_sandbox() -> list[Table]:
    return _tables(DeletedTable.in_sandbox.all())


def everywhere() -> list[Table]:
    return _tables(DeletedTable.everywhere.all())


def _tables(found: Iterable[DeletedTable]) -> list[Table]:
    return [
        Table(
            id=entry.id,
            uuid=str(entry.uuid),
            version=1,
            deleting=True,
            created_at=0,
            sandbox=entry.sandbox,
            region=entry.region,
            definition=TableDefinition.from_document(json.loads(entry.definition)),
        )
        for entry in found
    ]


def forget(table: Table) -> None:
    DeletedTable.objects.filter(id=table.id).delete()
