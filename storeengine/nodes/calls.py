"""The calls that a node answers, each one function in sql/functions, and their replies.

Every call but Append may be repeated, or land long after its caller gave up, without harm.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import accumulate, chain
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeAlias, TypeVar, cast

from storeengine.nodes import series
from storeengine.nodes.arrays import columns
from storeengine.nodes.records import (
    ABSENT,
    ANY_SCHEMA,
    DELETED_VERSION,
    LOG_START,
    PIECE_BYTES,
    PIECE_ROWS,
    Action,
    Change,
    DumpedRow,
    LogPoint,
    Outcome,
    ReplicaState,
    Row,
    SchemaVersion,
    Shipment,
    Span,
    Step,
)

R = TypeVar("R")
Records: TypeAlias = Sequence[tuple[Any, ...]]

_CHANGE_TYPES = "iiiiibbbi"
_OUTCOMES = {outcome.value: outcome for outcome in Outcome}


class Lane(IntEnum):
    """Calls in different lanes use different connections, so a slow kind holds up no other."""

    APPEND = auto()
    ACCEPT = auto()
    READ = auto()
    PROBE = auto()
    VOTE = auto()
    BULK = auto()
    BUFFER = auto()
    REPAIR = auto()


class Call(ABC, Generic[R]):
    __slots__ = ()

    function: ClassVar[str]
    lane: ClassVar[Lane]
    batched: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def arguments(cls, batch: Sequence[Self]) -> Sequence[Any]: ...

    @classmethod
    @abstractmethod
    def replies(cls, batch: Sequence[Self], records: Records) -> Iterator[R]: ...

    @property
    def size_bytes(self) -> int:
        """Roughly what the call sends or asks for, to bound a batch."""
        return 0


class SingleCall(Call[R]):
    """A call that is too rare to batch."""

    def _arguments(self) -> Sequence[Any]:
        """By default its fields in order, with each tuple among them spread out."""
        return [*_spread(vars(self).values())]

    def _reply(self, records: Records) -> R:
        """By default the one value that the function returns."""
        return cast("R", records[0][0])

    @classmethod
    def arguments(cls, batch: Sequence[Self]) -> Sequence[Any]:
        return batch[0]._arguments()

    @classmethod
    def replies(cls, batch: Sequence[Self], records: Records) -> Iterator[R]:
        yield batch[0]._reply(records)


class VoidCall(SingleCall[None]):
    def _reply(self, records: Records) -> None:
        return None


def _spread(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        yield from _spread(value) if isinstance(value, tuple) else [value]


class Reply(NamedTuple):
    outcome: Outcome
    state: ReplicaState


def _reply(record: tuple[Any, ...]) -> Reply:
    return Reply(_OUTCOMES[record[0]], ReplicaState.decode(record[1]))


def _grouped(records: Records) -> Iterator[tuple[Outcome, ReplicaState, Records]]:
    """Split a batch's records, in which each call has its data and then its outcome."""
    start = 0
    for index, record in enumerate(records):
        if record[0] is not None:
            yield _OUTCOMES[record[0]], ReplicaState.decode(record[1]), records[start:index]
            start = index + 1


class AppendReply(NamedTuple):
    outcome: Outcome
    state: ReplicaState
    found: list[Row | None]
    """Each step's row as the leader found it. For a timed row that was made, the version is its time."""
    checksums: list[int]
    """Of the change of each step that writes."""


@dataclass(slots=True)
class Append(Call[AppendReply]):
    """At least one step writes, and no two write the same row."""

    function = "append"
    lane = Lane.APPEND
    batched = True

    range_id: int
    epoch: int
    schema: SchemaVersion
    steps: Sequence[Step]

    @property
    def size_bytes(self) -> int:
        size_bytes = 0
        for step in self.steps:
            size_bytes += len(step.value or b"")
        return size_bytes

    @classmethod
    def arguments(cls, batch: Sequence[Self]) -> Sequence[Any]:
        ends = accumulate(len(call.steps) for call in batch)
        heads = [(c.range_id, c.epoch, *c.schema, end) for c, end in zip(batch, ends, strict=True)]
        return columns("iiiii", heads) + columns("ibiib", chain.from_iterable(c.steps for c in batch))

    @classmethod
    def replies(cls, batch: Sequence[Self], records: Records) -> Iterator[AppendReply]:
        for call, (outcome, state, rows) in zip(batch, _grouped(records), strict=True):
            found = [
                Row(step.key, version, value) if version else None
                for step, (_, _, version, value, _) in zip(call.steps, rows, strict=False)
            ]
            yield AppendReply(outcome, state, found, [row[4] for row in rows])

    def shipment(self, reply: AppendReply) -> Shipment:
        """The entry that a successful append made."""
        position = reply.state.last.position
        changes: list[Change] = []
        for step, old, checksum in zip(self.steps, reply.found, reply.checksums, strict=True):
            table_id, key, _, action, value = step
            if action >= Action.TIME:
                if old is None:
                    continue
                replaced = changes[-1].old_value if action is Action.TIME_OLD_IMAGE else None
                key = series.timed(series.name_in_step(key), old.version)
                old, value = None, series.sized((value or b"") + (replaced or b""))
            if action:
                _, old_version, old_value = old or (key, ABSENT, None)
                row_key = position.to_bytes(8) + key if action is Action.SEQUENCE else key
                images = old_version, row_key, old_value, value
                changes.append(Change(self.epoch, position, len(changes), table_id, *images, checksum))
        # A leader's log ends in its own epoch from its promotion on.
        return Shipment(LogPoint(self.epoch, position - 1), changes)


@dataclass(slots=True)
class Accept(Call[Reply]):
    function = "accept"
    lane = Lane.ACCEPT
    batched = True

    range_id: int
    epoch: int
    shipment: Shipment
    committed: LogPoint = LOG_START

    @property
    def size_bytes(self) -> int:
        size_bytes = 0
        for change in self.shipment.changes:
            size_bytes += len(change.old_value or b"") + len(change.value or b"")
        return size_bytes

    @classmethod
    def arguments(cls, batch: Sequence[Self]) -> Sequence[Any]:
        ends = accumulate(len(call.shipment.changes) for call in batch)
        heads = [
            (call.range_id, call.epoch, *call.shipment.previous, *call.committed, end)
            for call, end in zip(batch, ends, strict=True)
        ]
        changes = chain.from_iterable(call.shipment.changes for call in batch)
        return columns("iiiiiii", heads) + columns(_CHANGE_TYPES, changes)

    @classmethod
    def replies(cls, batch: Sequence[Self], records: Records) -> Iterator[Reply]:
        return map(_reply, records)


class ReadReply(NamedTuple):
    outcome: Outcome
    state: ReplicaState
    spans: list[list[Row]]


@dataclass(slots=True)
class Read(Call[ReadReply]):
    """With `epoch`, the leader's latest state. Without, the state at the mark, once offered `committed`."""

    function = "read"
    lane = Lane.READ
    batched = True

    range_id: int
    epoch: int | None = None
    committed: LogPoint = LOG_START
    schema: SchemaVersion = ANY_SCHEMA
    spans: Sequence[Span] = ()

    @property
    def size_bytes(self) -> int:
        return sum(span.max_bytes for span in self.spans)

    @classmethod
    def arguments(cls, batch: Sequence[Self]) -> Sequence[Any]:
        ends = accumulate(len(call.spans) for call in batch)
        heads = [
            (call.range_id, call.epoch, *call.committed, *call.schema, end)
            for call, end in zip(batch, ends, strict=True)
        ]
        return columns("iiiiiii", heads) + columns("ibbiii", chain.from_iterable(c.spans for c in batch))

    @classmethod
    def replies(cls, batch: Sequence[Self], records: Records) -> Iterator[ReadReply]:
        for call, (outcome, state, rows) in zip(batch, _grouped(records), strict=True):
            spans: list[list[Row]] = [[] for _ in call.spans]
            for _, _, span, key, version, value in rows:
                spans[span].append(Row(key, version, value))
            yield ReadReply(outcome, state, spans)


@dataclass(frozen=True, slots=True)
class Probe(Call[dict[int, ReplicaState]]):
    """Every replica's state, by range."""

    function = "probe"
    lane = Lane.PROBE
    batched = True

    @classmethod
    def arguments(cls, batch: Sequence[Self]) -> Sequence[Any]:
        return ()

    @classmethod
    def replies(cls, batch: Sequence[Self], records: Records) -> Iterator[dict[int, ReplicaState]]:
        states = {range_id: ReplicaState.decode(state) for range_id, state in records}
        return (states for _ in batch)


class LogReply(NamedTuple):
    outcome: Outcome
    state: ReplicaState
    shipment: Shipment


@dataclass(frozen=True)
class FetchLog(SingleCall[LogReply]):
    """Entries past `after`, or past the leader's last if that is lower."""

    function = "fetch_log"
    lane = Lane.READ

    range_id: int
    epoch: int
    after: int
    max_entries: int = PIECE_ROWS

    def _arguments(self) -> Sequence[Any]:
        return self.range_id, self.epoch, self.after, self.max_entries, PIECE_BYTES

    def _reply(self, records: Records) -> LogReply:
        changes = [Change(*record[2:]) for record in records[1:]]
        return LogReply(*_reply(records[0]), Shipment(LogPoint(*records[0][2:4]), changes))


class ChangesReply(NamedTuple):
    outcome: Outcome
    state: ReplicaState
    through: int
    """The last position that was looked at."""
    changes: list[Change]


@dataclass(frozen=True)
class FetchChanges(SingleCall[ChangesReply]):
    """Committed changes of some tables, or only of some of their keys, past `after`. Any replica answers."""

    function = "fetch_changes"
    lane = Lane.READ

    range_id: int
    committed: LogPoint
    after: int
    table_ids: Sequence[int]
    keys: Sequence[bytes] = ()

    def _arguments(self) -> Sequence[Any]:
        arrays = columns("i", zip(self.table_ids)) + columns("b", zip(self.keys))
        return self.range_id, *self.committed, self.after, *arrays, PIECE_ROWS, PIECE_BYTES

    def _reply(self, records: Records) -> ChangesReply:
        *changes, last = records
        return ChangesReply(*_reply(last), last[3], [Change(*change[2:]) for change in changes])


@dataclass(frozen=True)
class EpochCall(SingleCall[ReplicaState]):
    lane = Lane.VOTE

    range_id: int
    epoch: int

    def _reply(self, records: Records) -> ReplicaState:
        return ReplicaState.decode(records[0][0])


class Promise(EpochCall):
    function = "promise"


class Promote(EpochCall):
    function = "promote"


class Drop(EpochCall):
    function = "drop_replica"
    lane = Lane.BULK


@dataclass(frozen=True)
class Trim(SingleCall[int]):
    """Replies with how far the log is trimmed then."""

    function = "trim_log"
    lane = Lane.BULK

    range_id: int
    up_to: int


@dataclass(frozen=True)
class Dump(SingleCall[list[DumpedRow] | None]):
    """The next piece of a snapshot, or None if the node no longer leads the epoch."""

    function = "dump_rows"
    lane = Lane.BULK

    range_id: int
    epoch: int
    after: DumpedRow | None
    max_rows: int = PIECE_ROWS

    def _arguments(self) -> Sequence[Any]:
        after = (self.after.table_id, self.after.key) if self.after else (-(2**63), b"")
        return self.range_id, self.epoch, *after, self.max_rows, PIECE_BYTES

    def _reply(self, records: Records) -> list[DumpedRow] | None:
        return [DumpedRow(*record[1:]) for record in records[1:]] if records[0][0] == Outcome.OK else None


@dataclass(frozen=True)
class SnapshotSizes(SingleCall[dict[int, int]]):
    """About how many bytes a snapshot would carry, by range."""

    function = "snapshot_sizes"
    lane = Lane.BULK

    def _reply(self, records: Records) -> dict[int, int]:
        return {record[0]: record[1] for record in records}


@dataclass(frozen=True)
class Stage(VoidCall):
    function = "stage"
    lane = Lane.BULK

    range_id: int
    snapshot_id: int
    rows: Sequence[DumpedRow] = ()
    changes: Sequence[Change] = ()

    def _arguments(self) -> Sequence[Any]:
        arrays = columns("iibbi", self.rows) + columns(_CHANGE_TYPES, self.changes)
        return self.range_id, self.snapshot_id, *arrays


@dataclass(frozen=True)
class SweepStaged(SingleCall[int]):
    """Drop abandoned snapshots. Replies with their number."""

    function = "sweep_staged"
    lane = Lane.BULK


@dataclass(frozen=True)
class Install(SingleCall[Reply]):
    function = "install"
    lane = Lane.BULK

    range_id: int
    epoch: int
    snapshot_id: int
    staged_count: int
    base: LogPoint
    last: LogPoint

    def _reply(self, records: Records) -> Reply:
        return _reply(records[0])


@dataclass(frozen=True)
class Totals(SingleCall[dict[int, tuple[int, int]]]):
    """A table's row count and size in bytes, by range."""

    function = "totals"
    lane = Lane.READ

    table_id: int

    def _reply(self, records: Records) -> dict[int, tuple[int, int]]:
        return {range_id: (row_count, size_bytes) for range_id, row_count, size_bytes in records}


class MeasureReply(NamedTuple):
    outcome: Outcome
    state: ReplicaState
    size_bytes: int | None


@dataclass(frozen=True)
class Measure(SingleCall[MeasureReply]):
    """The size of some tables' rows from `low` to `high`, or None if all their rows are under `floor`."""

    function = "measure"
    lane = Lane.BULK

    range_id: int
    table_ids: Sequence[int]
    low: bytes
    high: bytes
    floor_bytes: int

    def _arguments(self) -> Sequence[Any]:
        return self.range_id, *columns("i", zip(self.table_ids)), self.low, self.high, self.floor_bytes

    def _reply(self, records: Records) -> MeasureReply:
        return MeasureReply(*_reply(records[0]), records[0][2])


@dataclass(frozen=True)
class Purge(SingleCall[int | None]):
    """Remove some rows of deleted tables. Replies with their number, or None when all are gone."""

    function = "purge"
    lane = Lane.BULK

    def _arguments(self) -> Sequence[Any]:
        return DELETED_VERSION, PIECE_ROWS
