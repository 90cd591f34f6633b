"""The calls that read a range as it was, from sql/functions/9_cuts.sql."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from storeengine.nodes.calls import Lane, Records, SingleCall
from storeengine.nodes.records import (
    DELETED_VERSION,
    END_OF_KEYS,
    LogPoint,
    Outcome,
    ReplicaState,
    Row,
    SchemaVersion,
    Span,
)


class PastReply(NamedTuple):
    outcome: Outcome
    state: ReplicaState
    rows: list[Row]


@dataclass(frozen=True)
class ReadAt(SingleCall[PastReply]):
    """A span, forwards, as it was at the committed entry `point`. Any replica that holds that answers."""

    function = "read_at"
    lane = Lane.BULK

    range_id: int
    committed: LogPoint
    point: LogPoint
    span: Span

    def _arguments(self) -> Sequence[Any]:
        table_id, low, high, _, max_rows, max_bytes = self.span
        bounds = low, low + b"\0" if high is None else high, max_rows, max_bytes
        return self.range_id, *self.committed, *self.point, DELETED_VERSION, table_id, *bounds

    def _reply(self, records: Records) -> PastReply:
        return _past_reply(records)


@dataclass(frozen=True)
class ReadBack(SingleCall[PastReply]):
    """A span as it was at `position`, or at the nearest committed entry that the replica's log holds."""

    function = "read_back"
    lane = Lane.READ

    range_id: int
    committed: LogPoint
    position: int
    schema: SchemaVersion
    span: Span

    def _arguments(self) -> Sequence[Any]:
        table_id, low, high, forward, max_rows, max_bytes = self.span
        bounds = low, low + b"\0" if high is None else high, int(forward), max_rows, max_bytes
        return self.range_id, *self.committed, self.position, *self.schema, table_id, *bounds

    def _reply(self, records: Records) -> PastReply:
        return _past_reply(records)


class DifferencesReply(NamedTuple):
    outcome: Outcome
    state: ReplicaState
    keys: list[bytes]
    rest: bytes | None


@dataclass(frozen=True)
class Differences(SingleCall[DifferencesReply]):
    """The keys under which two tables differ, from `low` up to the reply's `rest`."""

    function = "differences"
    lane = Lane.BULK

    range_id: int
    committed: LogPoint
    table_ids: tuple[int, int]
    low: bytes
    max_rows: int

    def _arguments(self) -> Sequence[Any]:
        return self.range_id, *self.committed, *self.table_ids, self.low, END_OF_KEYS, self.max_rows

    def _reply(self, records: Records) -> DifferencesReply:
        *rows, (outcome, state, rest) = records
        return DifferencesReply(Outcome(outcome), ReplicaState.decode(state), [row[2] for row in rows], rest)


def _past_reply(records: Records) -> PastReply:
    *rows, (outcome, state, *_) = records
    return PastReply(Outcome(outcome), ReplicaState.decode(state), [Row(*row[2:]) for row in rows])
