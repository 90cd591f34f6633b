"""Reaping: removing tombstones once no older version can come back.

Two passes must find that every node holds the same tombstone or no row, and that none of that changed in
between. Whatever carried an older version was then read before the first pass, and its deadline has gone by.
"""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from storeengine.items.schema import Table
from storeengine.leader.coordinator import all_of
from storeengine.leaderless.coordinator import joined_piece
from storeengine.leaderless.replicas import CALL_LIFE_S, Replicas, leaderless
from storeengine.nodes.errors import NodeError
from storeengine.nodes.records import Span
from storeengine.nodes.versioned_calls import Fetch, PurgeShelf, Remove, Selection, Testimony, Witness
from storeengine.nodes.versioned_rows import Shelf

MAX_SKEW_S = 5.0
"""How far apart the clocks of nodes and coordinators may be."""


@dataclass(frozen=True, slots=True)
class _FirstPass:
    keys: list[bytes]
    testimonies: dict[str, Testimony]
    ripe_at: float


class Reaper:
    def __init__(self, replicas: Replicas) -> None:
        self._replicas = replicas
        self._first: dict[Shelf, _FirstPass] = {}
        # Where to go on, so that tombstones which must stay do not hide those behind them.
        self._rest: dict[Shelf, Span] = {}

    async def reap(self, tables: Iterable[Table]) -> int:
        """Make the passes that are due. Returns the number of rows removed, over all nodes."""
        summaries = await self._replicas.summaries(leaderless(tables))
        shelves = {
            shelf
            for held in summaries.values()
            for shelf, summary in held.items()
            if summary.row_count > summary.item_count
        }
        self._first = {shelf: first for shelf, first in self._first.items() if shelf in shelves}
        self._rest = {shelf: rest for shelf, rest in self._rest.items() if shelf in shelves}
        removed = 0
        if summaries.keys() == self._replicas.topology.zone_of.keys():
            for shelf in sorted(shelves):
                with suppress(NodeError):
                    if shelf in self._first and _now() > self._first[shelf].ripe_at:
                        removed += await self._second_pass(shelf, self._first.pop(shelf))
                    if shelf not in self._first:
                        await self._first_pass(shelf)
        return removed

    async def _first_pass(self, shelf: Shelf) -> None:
        span = self._rest.pop(shelf, Span.piece(shelf.table_id))
        replies = await self._replicas.ask_all(Fetch(shelf, span, Selection.TOMBSTONES))
        piece = joined_piece(span, replies.values())
        if piece.rest is not None:
            self._rest[shelf] = piece.rest
        if keys := [row.key for row in piece.rows]:
            testimonies = await self._witness(shelf, keys)
            if agreed := [key for key in keys if _is_agreed(key, testimonies)]:
                self._first[shelf] = _FirstPass(agreed, testimonies, _now() + CALL_LIFE_S + MAX_SKEW_S)

    async def _second_pass(self, shelf: Shelf, first: _FirstPass) -> int:
        before, now = first.testimonies, await self._witness(shelf, first.keys)
        if _eras(before) != _eras(now) or now.keys() != self._replicas.topology.zone_of.keys():
            return 0
        keys = [
            key for key in first.keys if all(now[n].rows.get(key) == before[n].rows.get(key) for n in now)
        ]
        deadline = self._replicas.deadline()
        removals = [
            self._replicas.ask(node, Remove(shelf, deadline.unix_ms, stamps), deadline)
            for node, held in now.items()
            if (stamps := {key: held.rows[key].stamp for key in keys if key in held.rows})
        ]
        return sum(await all_of(removals))

    async def _witness(self, shelf: Shelf, keys: list[bytes]) -> dict[str, Testimony]:
        nodes, deadline = list(self._replicas.topology.zone_of), self._replicas.deadline()
        testimonies = await all_of(self._replicas.ask(node, Witness(shelf, keys), deadline) for node in nodes)
        return dict(zip(nodes, testimonies, strict=True))


async def purge_shelves(replicas: Replicas, node: str) -> int:
    """Clear the rows of deleted tables from a node, as far as it answers. Returns their number."""
    total = 0
    with suppress(NodeError):
        while (removed := await replicas.ask(node, PurgeShelf(), replicas.deadline())) is not None:
            total += removed
    return total


def _is_agreed(key: bytes, testimonies: Mapping[str, Testimony]) -> bool:
    digests = {held.rows[key].tombstone_digest for held in testimonies.values() if key in held.rows}
    return len(digests) == 1 and None not in digests


def _eras(testimonies: Mapping[str, Testimony]) -> dict[str, str]:
    return {node: held.era for node, held in testimonies.items()}


def _now() -> float:
    return asyncio.get_running_loop().time()
