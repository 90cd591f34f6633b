"""The keys that have siblings, as the nodes hold them now. Looking at them is neither metered nor counted."""

from collections.abc import AsyncIterator, Sequence

from console.cluster import runtime
from console.cluster.catalog.tables import entries
from console.cluster.client.parts import ClusterClient
from console.data.tables import directory
from console.data.tables.versions import describe_place, describe_reading, key_of
from storeengine.errors import UnavailableError, ValidationError
from storeengine.items.schema import Table
from storeengine.items.types import Document
from storeengine.items.values import parse_item
from storeengine.leaderless import census
from storeengine.leaderless.merging import Reading
from storeengine.operations.requests.keys import exact_key
from storeengine.operations.storage.leaderless_store import row_key
from storeengine.ring.members import node_name

_KEYS_PER_CALL = 100


def leaderless_tables(name: str = "") -> list[Table]:
    """The table of this name, or without one all of them."""
    tables = [directory.identify(name)] if name else entries.load(deleting=False)
    if name and tables[0].definition.replication is None:
        raise ValidationError(f"{name} is a leader table, so its items never have siblings.")
    return sorted((table for table in tables if table.definition.replication), key=lambda table: table.name)


async def conflicts_of(cluster: ClusterClient, table: Table) -> AsyncIterator[Reading]:
    after = None
    while readings := await cluster.versions.conflicts(table, after, _KEYS_PER_CALL):
        for reading in readings:
            yield reading
        if len(readings) < _KEYS_PER_CALL:
            return
        after = exact_key(table.definition.keys, key_of(table, readings[-1]))


class Inbox:
    """A sequence for the paginator: by table, and then in the order of a Scan."""

    def __init__(self, tables: Sequence[Table]) -> None:
        counts, silent = runtime.run(lambda cluster: census.conflict_counts(cluster.replicas, tables))
        self._counts = [(table, counts[table.id]) for table in tables]
        self.silent_nodes = sorted(map(node_name, silent))

    def __len__(self) -> int:
        return sum(count for _, count in self._counts)

    def __getitem__(self, wanted: slice) -> list[Document]:
        async def first(cluster: ClusterClient) -> list[Document]:
            found: list[Document] = []
            for table in (table for table, count in self._counts if count):
                async for reading in conflicts_of(cluster, table):
                    found.append(_summary(table, reading))
                    if len(found) >= wanted.stop:
                        return found
            return found

        return runtime.run(first)[wanted]


def siblings(name: str, raw_key: object) -> Document:
    """What all the nodes that answer hold of a key, which may be more than a read of R of them finds."""
    [table] = leaderless_tables(name)
    if not isinstance(raw_key, dict):
        raise ValidationError("Key is required, and must be an object.")
    key = exact_key(table.definition.keys, parse_item(raw_key))

    async def read(cluster: ClusterClient) -> tuple[Reading, str]:
        reading = await census.everywhere(cluster.replicas, table, row_key(table, key))
        if reading is None:
            raise UnavailableError("None of the nodes that hold this key answers.")
        return reading, cluster.versions.seal(table, key, reading.context)

    reading, context = runtime.run(read)
    return describe_reading(reading, runtime.members()) | {"context": context}


def _summary(table: Table, reading: Reading) -> Document:
    return describe_place(table, key_of(table, reading)) | {
        "merge": reading.rule,
        "sibling_count": len(reading.versions),
        "written_at": reading.versions[0].written_at,
    }
