"""The calls about leaderless tables, each one function in sql/functions, and their replies.

A node refuses a write that comes after its `deadline_ms`, in Unix time. All but Issue may be repeated.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate, chain
from typing import Any, ClassVar, NamedTuple, Self

from storeengine.nodes.arrays import columns
from storeengine.nodes.calls import Call, Lane, Purge, Records, SingleCall
from storeengine.nodes.records import PIECE_BYTES, Span
from storeengine.nodes.versioned_rows import (
    TREE_DEPTH,
    TREE_FANOUT,
    Runs,
    Shelf,
    ShelfSummary,
    Verdict,
    VersionedRow,
)

_BRACKETS = str.maketrans("", "", "{}[)")


class RowsReply(NamedTuple):
    """Each call says what its figure and its rows are."""

    verdict: Verdict
    figure: int
    rows: list[VersionedRow]


def _runs_text(runs: Runs) -> bytes:
    return b"{%b}" % b",".join(b"[%d,%d)" % run for run in runs)


def _dots_text(dots: Iterable[int]) -> bytes:
    return b"{%b}" % b",".join(b"%d" % dot for dot in dots)


def _numbers(text: str) -> list[int]:
    return [int(number) for number in text.translate(_BRACKETS).split(",") if number]


def _rows_replies(records: Records) -> Iterator[RowsReply]:
    rows: list[VersionedRow] = []
    for verdict, figure, key, clock, dots, versions, stamp in records:
        if verdict is None:
            bounds = _numbers(clock)
            runs = tuple(zip(bounds[::2], bounds[1::2], strict=True))
            rows.append(VersionedRow(key, runs, dict(zip(_numbers(dots), versions, strict=True)), stamp))
        else:
            yield RowsReply(Verdict(verdict), int(figure or 0), rows)
            rows = []


class _RowsCall(Call[RowsReply]):
    __slots__ = ()

    batched = True

    @classmethod
    def replies(cls, batch: Sequence[Self], records: Records) -> Iterator[RowsReply]:
        return _rows_replies(records)


@dataclass(frozen=True, slots=True)
class Issue(_RowsCall):
    """Store a version under a new dot, which is the figure. The row comes back if it is now a conflict."""

    function = "issue"
    lane = Lane.APPEND

    shelf: Shelf
    deadline_ms: int
    key: bytes
    spare_actor: int
    """Becomes the node's actor for this row, if it has none."""
    seen: Runs
    value: bytes

    @property
    def size_bytes(self) -> int:
        return len(self.value)

    @classmethod
    def arguments(cls, batch: Sequence[Self]) -> Sequence[Any]:
        rows = [
            (
                *call.shelf,
                call.deadline_ms,
                call.key,
                b"%d" % call.spare_actor,
                _runs_text(call.seen),
                call.value,
            )
            for call in batch
        ]
        return columns("iiibbbb", rows)


@dataclass(frozen=True, slots=True)
class Absorb(_RowsCall):
    """Join copies into a node's rows. The figure counts those that changed, and conflicts come back."""

    function = "absorb"
    lane = Lane.ACCEPT
    buffered: ClassVar[bool] = False

    shelf: Shelf
    deadline_ms: int
    rows: Sequence[VersionedRow]

    @property
    def size_bytes(self) -> int:
        return sum(len(value) for row in self.rows for value in row.siblings.values())

    @classmethod
    def arguments(cls, batch: Sequence[Self]) -> Sequence[Any]:
        ends = accumulate(len(call.rows) for call in batch)
        heads = [(*call.shelf, call.deadline_ms, end) for call, end in zip(batch, ends, strict=True)]
        rows = [row for call in batch for row in call.rows]
        copies = [
            (row.key, _runs_text(row.clock), _dots_text(row.siblings), end)
            for row, end in zip(rows, accumulate(len(row.siblings) for row in rows), strict=True)
        ]
        values = zip(chain.from_iterable(row.siblings.values() for row in rows))
        return cls.buffered, *columns("iiii", heads), *columns("bbbi", copies), *columns("b", values)


class AbsorbBuffered(Absorb):
    """Answered before it is on disk."""

    __slots__ = ()

    lane = Lane.BUFFER
    buffered = True


class Deliver(Absorb):
    """A duty's copy, which no client waits behind."""

    __slots__ = ()

    lane = Lane.BULK
    batched = False


class Selection(IntEnum):
    ALL = 0
    CONFLICTS = 1
    TOMBSTONES = 2


@dataclass(frozen=True, slots=True)
class Fetch(_RowsCall):
    """A span's rows. The figure is 1 if a limit cut it short."""

    function = "fetch_rows"
    lane = Lane.READ

    shelf: Shelf
    span: Span
    selection: Selection = Selection.ALL

    @property
    def size_bytes(self) -> int:
        return self.span.max_bytes

    @classmethod
    def arguments(cls, batch: Sequence[Self]) -> Sequence[Any]:
        return columns("iiibbiii", [(*call.shelf, call.selection, *call.span[1:]) for call in batch])


@dataclass(frozen=True)
class Summarize(SingleCall[dict[Shelf, ShelfSummary]]):
    """The shelves of some tables that are not empty."""

    function = "summarize"
    lane = Lane.READ

    table_ids: Sequence[int]

    def _arguments(self) -> Sequence[Any]:
        return columns("i", zip(self.table_ids))

    def _reply(self, records: Records) -> dict[Shelf, ShelfSummary]:
        return {Shelf(*record[:2]): ShelfSummary(*record[2:]) for record in records}


@dataclass(frozen=True)
class BranchDigests(SingleCall[dict[int, int]]):
    """The children that are not empty of some branches of a Merkle tree. The root is branch 0 at depth 0."""

    function = "branch_digests"
    lane = Lane.BULK

    shelf: Shelf
    depth: int
    branches: Sequence[int]

    def _arguments(self) -> Sequence[Any]:
        width = TREE_FANOUT ** (TREE_DEPTH - self.depth - 1)
        return *self.shelf, *columns("i", zip(self.branches)), TREE_FANOUT, width

    def _reply(self, records: Records) -> dict[int, int]:
        return dict(records)


@dataclass(frozen=True)
class RowDigests(SingleCall[dict[bytes, int]]):
    function = "row_digests"
    lane = Lane.BULK

    shelf: Shelf
    leaves: Sequence[int]

    def _arguments(self) -> Sequence[Any]:
        return *self.shelf, *columns("i", zip(self.leaves))

    def _reply(self, records: Records) -> dict[bytes, int]:
        return dict(records)


@dataclass(frozen=True)
class Pick(SingleCall[RowsReply]):
    """The rows of as many of the keys as make one piece. The figure counts those keys."""

    function = "pick_rows"
    lane = Lane.BULK

    shelf: Shelf
    keys: Sequence[bytes]

    def _arguments(self) -> Sequence[Any]:
        return *self.shelf, *columns("b", zip(self.keys)), PIECE_BYTES

    def _reply(self, records: Records) -> RowsReply:
        return next(_rows_replies(records))


class Sighted(NamedTuple):
    tombstone_digest: int | None
    """None if the row holds an item."""
    stamp: int


class Testimony(NamedTuple):
    era: str
    """Changes when the node loses its memory or its disk, or removes a row of the shelf."""
    rows: dict[bytes, Sighted]


@dataclass(frozen=True)
class Witness(SingleCall[Testimony]):
    """What a node holds of some keys, on disk."""

    function = "witness"
    lane = Lane.BULK

    shelf: Shelf
    keys: Sequence[bytes]

    def _arguments(self) -> Sequence[Any]:
        return *self.shelf, *columns("b", zip(self.keys))

    def _reply(self, records: Records) -> Testimony:
        *rows, last = records
        return Testimony(last[3], {key: Sighted(digest, stamp) for key, digest, stamp, _ in rows})


@dataclass(frozen=True)
class Remove(SingleCall[int]):
    """Remove the rows that still have these stamps. Replies with their number."""

    function = "remove_rows"
    lane = Lane.BULK

    shelf: Shelf
    deadline_ms: int
    stamps: dict[bytes, int]

    def _arguments(self) -> Sequence[Any]:
        return *self.shelf, self.deadline_ms, *columns("bi", self.stamps.items())


class PurgeShelf(Purge):
    function = "purge_shelf"
