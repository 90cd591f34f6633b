"""Counts and lists over all nodes, for the console. They repair nothing, and see across splits."""

from collections import Counter
from collections.abc import Iterable, Iterator

from storeengine.items.schema import Table
from storeengine.leaderless.coordinator import joined_piece
from storeengine.leaderless.merging import Reading
from storeengine.leaderless.replicas import Replicas, leaderless, settings_of
from storeengine.leaderless.versions import join
from storeengine.nodes.records import END_OF_KEYS, PIECE_BYTES, Span
from storeengine.nodes.versioned_calls import Fetch, Selection
from storeengine.nodes.versioned_rows import Shelf, ShelfSummary, Verdict


async def hint_counts(replicas: Replicas, tables: Iterable[Table]) -> dict[str, int]:
    """The rows away from home, on each node that answers."""
    by_id = leaderless(tables)
    return {
        node: sum(
            summary.row_count
            for shelf, summary in shelves.items()
            if node not in replicas.preference(by_id[shelf.table_id], shelf).homes
        )
        for node, shelves in (await replicas.summaries(by_id)).items()
    }


async def totals(replicas: Replicas, table: Table) -> tuple[int, int]:
    """Items and bytes, by the fullest copy of each range."""
    fullest = [
        max(copies, key=lambda one: one.item_count) for copies in (await _copies(replicas, table)).values()
    ]
    return sum(one.item_count for one in fullest), sum(one.size_bytes for one in fullest)


async def conflict_counts(replicas: Replicas, tables: Iterable[Table]) -> tuple[Counter[int], set[str]]:
    """By table id, going by the copy of each range that has most; and the nodes that did not answer."""
    answers = await replicas.summaries(leaderless(tables))
    counts: Counter[int] = Counter()
    for shelf in {shelf for held in answers.values() for shelf in held}:
        counts[shelf.table_id] += max(
            held[shelf].conflict_count for held in answers.values() if shelf in held
        )
    return counts, replicas.topology.zone_of.keys() - answers.keys()


async def holdings(replicas: Replicas, table: Table, key: bytes) -> dict[str, Reading | None]:
    """What each node holds of a key, or None if it does not answer."""
    replies = await replicas.ask_all(Fetch(replicas.shelf_of(table, key), Span(table.id, key)))
    held = {
        node: Reading.of(settings_of(table).merge, next(iter(reply.rows), None))
        for node, reply in replies.items()
        if reply.verdict is Verdict.OK
    }
    return {node: held.get(node) for node in replicas.topology.zone_of}


async def conflicts(replicas: Replicas, table: Table, after: bytes | None, limit: int) -> list[Reading]:
    """Keys past `after` of which some node holds concurrent versions, in the order of a Scan."""
    found: list[Reading] = []
    first = replicas.shelf_of(table, after or b"")
    for shelf in _with_conflicts(await _copies(replicas, table), first):
        span: Span | None = Span(
            table.id, after + b"\0" if after else b"", END_OF_KEYS, True, limit, PIECE_BYTES
        )
        while span is not None and len(found) < limit:
            replies = await replicas.ask_all(Fetch(shelf, span, Selection.CONFLICTS))
            piece = joined_piece(span, replies.values())
            # Another node may already hold the write that resolved it.
            readings = [await everywhere(replicas, table, row.key) for row in piece.rows]
            found += [reading for reading in readings if reading and reading.is_conflict]
            span = piece.rest
    return found[:limit]


async def everywhere(replicas: Replicas, table: Table, key: bytes) -> Reading | None:
    """All that the nodes hold of a key. None if that is nothing, but no home of the key answers."""
    shelf = replicas.shelf_of(table, key)
    replies = await replicas.ask_all(Fetch(shelf, Span(table.id, key)))
    answers = {node: reply.rows for node, reply in replies.items() if reply.verdict is Verdict.OK}
    rows = [row for held in answers.values() for row in held]
    if not rows and answers.keys().isdisjoint(replicas.preference(table, shelf).homes):
        return None
    return Reading.of(settings_of(table).merge, join(rows) if rows else None)


def _with_conflicts(copies: dict[Shelf, list[ShelfSummary]], first: Shelf) -> Iterator[Shelf]:
    for shelf in sorted(copies):
        if shelf >= first and any(one.conflict_count for one in copies[shelf]):
            yield shelf


async def _copies(replicas: Replicas, table: Table) -> dict[Shelf, list[ShelfSummary]]:
    copies: dict[Shelf, list[ShelfSummary]] = {}
    for shelves in (await replicas.summaries({table.id: table})).values():
        for shelf, summary in shelves.items():
            copies.setdefault(shelf, []).append(summary)
    return copies
