"""The calls that search many series by time, from sql/functions/9_series.sql."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from storeengine.nodes.calls import Lane, Records, SingleCall
from storeengine.nodes.records import DELETED_VERSION, LogPoint, Outcome, ReplicaState, Row, Span

LOOKED_KEYS = 20_000


class SeriesReply(NamedTuple):
    outcome: Outcome
    state: ReplicaState
    rows: list[Row]
    reached: bytes | None
    """If it stopped early, the last key that it looked at."""


@dataclass(frozen=True)
class FirstsAfter(SingleCall[SeriesReply]):
    """Of each series in a span, the first row after a time. `max_rows` counts the series that it looks at."""

    function = "firsts_after"
    lane = Lane.BULK

    range_id: int
    committed: LogPoint
    span: Span
    after_us: int

    def _arguments(self) -> Sequence[Any]:
        table_id, low, high, forward, max_rows, max_bytes = self.span
        bounds = low, high, int(forward), max_rows, max_bytes
        return self.range_id, *self.committed, DELETED_VERSION, table_id, *bounds, self.after_us

    def _reply(self, records: Records) -> SeriesReply:
        return _series_reply(records)


@dataclass(frozen=True)
class RowsBetween(SingleCall[SeriesReply]):
    """The committed rows of a forward span whose times are after one and up to another."""

    function = "rows_between"
    lane = Lane.BULK

    range_id: int
    committed: LogPoint
    span: Span
    after_us: int
    through_us: int

    def _arguments(self) -> Sequence[Any]:
        table_id, low, high, _, max_rows, max_bytes = self.span
        bounds = low, high, LOOKED_KEYS, max_rows, max_bytes, self.after_us, self.through_us
        return self.range_id, *self.committed, DELETED_VERSION, table_id, *bounds

    def _reply(self, records: Records) -> SeriesReply:
        return _series_reply(records)


def _series_reply(records: Records) -> SeriesReply:
    *rows, (outcome, state, reached, *_) = records
    return SeriesReply(Outcome(outcome), ReplicaState.decode(state), [Row(*row[2:]) for row in rows], reached)
