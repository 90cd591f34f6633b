"""The values that calls to a node carry."""

from collections.abc import Sequence
from enum import IntEnum, IntFlag, StrEnum
from typing import NamedTuple, Self, TypeAlias

SCHEMA_TABLE = 0
"""The engine's table of schema versions, keyed by table id."""
INTENT_TABLE = -1
"""What transactions mean to write, keyed by the table id and key of the item that each holds."""
DECISION_TABLE = -2
"""Whether each transaction commits, keyed by a hash of its client token."""
EXPIRY_TABLE = -3
"""The keys of decisions, by the time at which they may go."""
CURSOR_TABLE = -4
"""How far each global index has been fed from this range's log, keyed by index id."""
MARKER_TABLE = -5
"""How far this range's part of a global index has been fed, keyed by index id and source range."""

DELETED_VERSION = 2**63 - 1
"""The schema version of a deleted table: newer than any that a request can name."""
KEPT_VERSION = DELETED_VERSION - 1
"""The same for a deleted table whose rows stay, as a backup."""

ABSENT = 0
"""The version of a row that does not exist."""

END_OF_KEYS = b"\xff" * 32
"""Above every row key, as these start with a hash or an id."""

PIECE_ROWS = 2000
PIECE_BYTES = 1 << 20


class Outcome(StrEnum):
    OK = "ok"
    NOT_LEADER = "not_leader"
    STALE_SCHEMA = "stale_schema"
    CONFLICT = "conflict"
    FENCED = "fenced"
    MISMATCH = "mismatch"
    TRIMMED = "trimmed"
    INCOMPLETE = "incomplete"


class LogPoint(NamedTuple):
    """Names one entry. Two logs that hold the same point are equal up to it."""

    epoch: int
    position: int


LOG_START = LogPoint(0, 0)


class Harm(IntFlag):
    """What is known to be wrong with a node's share of a range. A higher number is worse."""

    BAD_VERSIONS = 1
    """A row of a leaderless table fails its checksum."""
    BAD_COPY = 2
    """A row or a log entry fails its checksum."""
    BAD_PAGE = 4
    """PostgreSQL cannot read some page of the node."""
    LOST_ROWS = 8
    """Such pages were given up, so the replica serves nothing until it is repaired."""
    LOST_LOG = 16


_BAD_VERSIONS = int(Harm.BAD_VERSIONS)


class ReplicaState(NamedTuple):
    promised: int
    leads: bool
    last: LogPoint
    mark: int
    base: int
    harm: int = 0
    """The bits of Harm that concern the replica's rows and log."""
    has_bad_versions: bool = False

    @classmethod
    def decode(cls, state: Sequence[int]) -> Self:
        promised, leads, last_epoch, last_position, mark, base, harm = state
        last = LogPoint(last_epoch, last_position)
        return cls(promised, bool(leads), last, mark, base, harm & ~_BAD_VERSIONS, bool(harm & _BAD_VERSIONS))

    def leads_epoch(self, epoch: int) -> bool:
        return self.leads and self.promised == epoch

    def follows(self, epoch: int) -> bool:
        """Whether it has promised exactly this epoch, and its log is a prefix of that leader's."""
        return self.promised == epoch == self.last.epoch


class SchemaVersion(NamedTuple):
    """What a request believes of its table. A node that holds a newer version refuses the request."""

    table_id: int
    version: int


ANY_SCHEMA = SchemaVersion(SCHEMA_TABLE, 0)


class Row(NamedTuple):
    key: bytes
    version: int
    value: bytes


class RowId(NamedTuple):
    table_id: int
    key: bytes


class SequencedRow(RowId):
    """A new row whose key will be its entry's position, in eight bytes, and then `key`."""


Writes: TypeAlias = dict[RowId, bytes | None]
"""New values by row. None deletes."""


class Span(NamedTuple):
    """Keys from `low` up to but not including `high`, or without `high` the one key `low`.

    Reading stops after `max_rows`, or with the row that reaches `max_bytes`.
    """

    table_id: int
    low: bytes
    high: bytes | None = None
    forward: bool = True
    max_rows: int = 1
    max_bytes: int = 1

    @classmethod
    def piece(cls, table_id: int, low: bytes = b"", high: bytes = END_OF_KEYS) -> Self:
        """As much of an interval as background work takes at a time."""
        return cls(table_id, low, high, True, PIECE_ROWS, PIECE_BYTES)

    def is_cut_short(self, rows: Sequence[Row]) -> bool:
        return len(rows) >= self.max_rows or sum(len(row.value) for row in rows) >= self.max_bytes

    def past(self, key: bytes) -> Self:
        """What is left of the span once `key` has been read."""
        return self._replace(low=key + b"\0") if self.forward else self._replace(high=key)


class Action(IntEnum):
    CHECK = 0
    WRITE = 1
    SEQUENCE = 2
    """Write a SequencedRow."""
    TIME = 3
    """Write a TimedRow."""
    TIME_OLD_IMAGE = 4
    """Write an OldImageRow."""


class Step(NamedTuple):
    """One row's part in an append: check its version, write it (None deletes), or both."""

    table_id: int
    key: bytes
    expected: int | None
    action: Action
    value: bytes | None


class Change(NamedTuple):
    """One row's part in a log entry. An empty entry is a single change without a key."""

    epoch: int
    position: int
    ordinal: int
    table_id: int
    old_version: int
    key: bytes | None
    old_value: bytes | None
    value: bytes | None
    checksum: int
    """Made by the leader as it appends."""


class Shipment(NamedTuple):
    """Whole entries, and the point that they follow."""

    previous: LogPoint
    changes: Sequence[Change] = ()

    @property
    def last(self) -> LogPoint:
        return LogPoint(*self.changes[-1][:2]) if self.changes else self.previous


class DumpedRow(NamedTuple):
    table_id: int
    version: int
    key: bytes
    value: bytes
    checksum: int
