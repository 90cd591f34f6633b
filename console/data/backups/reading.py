"""Cuts and whole tables for synchronous code. Each reader brings its own way to wait out a failover."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Protocol, TypeAlias, TypeVar

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.cluster.models import Range
from storeengine.items.schema import Table
from storeengine.leader.cuts.closure import Staging
from storeengine.leader.cuts.service import Cut
from storeengine.nodes.records import Span
from storeengine.operations.backups.reading import TableReader
from storeengine.operations.history.reading import History

T = TypeVar("T")
_Piece: TypeAlias = tuple[dict[bytes, bytes], Span | None]


class Patience(Protocol):
    def __call__(self, step: Callable[[ClusterClient], Awaitable[T]], /) -> T: ...


def open_cut(patiently: Patience, stagings: Mapping[int, Staging] | None = None) -> Cut:
    return patiently(lambda cluster: cluster.cuts.open(stagings))


def release(cut: Cut) -> None:
    runtime.run(lambda cluster: cluster.cuts.release(cut))


@contextmanager
def at_a_cut(patiently: Patience, stagings: Mapping[int, Staging] | None = None) -> Iterator[Cut]:
    cut = open_cut(patiently, stagings)
    try:
        yield cut
    finally:
        release(cut)


def reader(cluster: ClusterClient, table: Table, cut: Cut | None) -> TableReader:
    return TableReader(cluster.cuts, cluster.replicas, table, cut)


def pieces(patiently: Patience, table: Table, cut: Cut | None) -> Iterator[list[bytes]]:
    """All of a table's values, as `TableReader` gives them."""
    return _pieces(
        patiently, table, lambda range_id, span, cluster: reader(cluster, table, cut).read(range_id, span)
    )


def pieces_as_of(patiently: Patience, current: Callable[[], Table], at_us: int) -> Iterator[list[bytes]]:
    """Nodes refuse a definition that is outdated, so each try asks `current`, which must not block."""

    async def read(range_id: int, span: Span, cluster: ClusterClient) -> _Piece:
        return await History(cluster.stores.intents, current()).read(at_us, range_id, span)

    return _pieces(patiently, current(), read)


def _pieces(
    patiently: Patience, table: Table, read: Callable[[int, Span, ClusterClient], Awaitable[_Piece]]
) -> Iterator[list[bytes]]:
    for range_id in range(Range.objects.count()):
        span: Span | None = Span.piece(table.id)
        while span is not None:
            values, span = patiently(partial(read, range_id, span))
            if values:
                yield list(values.values())
