"""What a table is. The fields of `TableDefinition` are a stored format: it may only gain optional ones."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self, TypeAlias

import msgspec

from storeengine.items.scaling import ScalingTarget
from storeengine.items.types import Document

KeyType: TypeAlias = Literal["S", "N", "B"]
ProjectionType: TypeAlias = Literal["KEYS_ONLY", "INCLUDE", "ALL"]
IndexState: TypeAlias = Literal["building", "active", "deleting"]
StreamView: TypeAlias = Literal["KEYS_ONLY", "NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES"]
Throttling: TypeAlias = Literal["on", "strict", "off"]
MemberState: TypeAlias = Literal["joining", "active", "leaving", "parted"]
MergeRule: TypeAlias = Literal["siblings", "last-write-wins", "union", "observed-remove"]

THROTTLING_TAG = "ringside:throttling"
THROTTLING_MODES: dict[str, Throttling] = {"on": "on", "strict": "strict", "off": "off"}

MAX_RECOVERY_DAYS = 35

OWN_PARTS = 5
"""How many serials a member of a global table takes, besides one for each peer."""

_TABLE_ID_BITS = 40
OWNER_MASK = (1 << _TABLE_ID_BITS) - 1


@dataclass(frozen=True, slots=True)
class KeyAttribute:
    name: str
    type: KeyType


@dataclass(frozen=True, slots=True)
class KeySchema:
    partition: KeyAttribute
    sort: KeyAttribute | None = None

    @property
    def attributes(self) -> tuple[KeyAttribute, ...]:
        return (self.partition,) if self.sort is None else (self.partition, self.sort)


@dataclass(frozen=True, slots=True)
class IndexKeys:
    """A global index may have up to four attributes in each part."""

    partition: tuple[KeyAttribute, ...]
    sort: tuple[KeyAttribute, ...] = ()

    @property
    def attributes(self) -> tuple[KeyAttribute, ...]:
        return self.partition + self.sort


@dataclass(frozen=True, slots=True)
class Throughput:
    """Provisioned capacity, in units a second."""

    read_units: int
    write_units: int


@dataclass(frozen=True, slots=True)
class MaxThroughput:
    """The owner's caps on an on-demand table or index, in units a second."""

    read_units: int | None = None
    write_units: int | None = None


@dataclass(frozen=True, slots=True)
class ThroughputHistory:
    """Unix times of changes. `decreases` are those of the last UTC day that had any, oldest first."""

    increased_at: float | None = None
    decreases: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class Index:
    """`serial` is never reused within the table, so an index made again under its name is another index."""

    name: str
    serial: int
    is_global: bool
    keys: IndexKeys
    projection: ProjectionType = "ALL"
    included: tuple[str, ...] = ()
    state: IndexState = "active"
    throughput: Throughput | None = None
    max_throughput: MaxThroughput = field(default_factory=MaxThroughput)
    warm_throughput: Throughput | None = None
    history: ThroughputHistory = field(default_factory=ThroughputHistory)


def kind_of(index: Index | None) -> str:
    return "table" if index is None else "global" if index.is_global else "local"


@dataclass(frozen=True, slots=True)
class Stream:
    """Times are Unix seconds. A stream that was disabled can still be read, until it is `deleting`."""

    serial: int
    view: StreamView
    enabled_at: float
    disabled_at: float | None = None
    deleting: bool = False
    is_settled: bool = False
    """Every range knew that it is enabled, or disabled, before the table's layout last changed."""


@dataclass(frozen=True, slots=True)
class Recovery:
    """Point-in-time recovery. Its `serial` is that of the history's rows."""

    serial: int
    days: int = MAX_RECOVERY_DAYS
    since: float | None = None
    """The Unix time from which the history is whole. None until every range has made writers keep it."""
    leaves_backup: bool = False
    """Its owner has deleted the table, whose rows stay as a system backup."""

    def earliest(self, now: float) -> float | None:
        return None if self.since is None else max(self.since, now - self.days * 24 * 3600)


@dataclass(frozen=True, slots=True)
class Replication:
    """A leaderless table keeps each item on `n` nodes. A read waits for `r` of them and a write for `w`."""

    n: int = 3
    r: int = 2
    w: int = 2
    merge: MergeRule = "siblings"
    sloppy: bool = True
    """Whether other nodes stand in for homes that cannot be reached."""
    buffered: bool = False
    """Whether all replicas but one answer a write before it is on disk."""

    @property
    def copies(self) -> int:
        """The disks that are sure to have a write when it is acknowledged."""
        return 1 if self.buffered else self.w


@dataclass(frozen=True, slots=True)
class Origin:
    """What a table is restored from: a backup, which has a `label`, or a table's history at `taken_at`."""

    table_name: str
    label: str
    taken_at: float
    in_progress: bool = True
    history_id: int = 0
    """Of the history's rows. It changes if the source is made again, or its history starts again."""
    region: str | None = None
    """The name of the source's Region, if that is another."""


@dataclass(frozen=True, slots=True)
class Peer:
    """Another member of a global table. `serial` is that of the outbox for it."""

    region: str
    table_id: int
    serial: int
    state: MemberState
    is_witness: bool = False


@dataclass(frozen=True, slots=True)
class Membership:
    """What makes a table one Region's replica of a global table. Only an active one takes requests."""

    group: str
    """The same in all members, and never reused."""
    region: str
    state: MemberState = "active"
    is_strong: bool = False
    is_witness: bool = False
    source: str | None = None
    """The Region that it was added from."""
    serial: int = 0
    peers: tuple[Peer, ...] = ()

    @property
    def own_serials(self) -> range:
        return range(self.serial, self.serial + OWN_PARTS)

    @property
    def serials(self) -> tuple[int, ...]:
        return *self.own_serials, *(peer.serial for peer in self.peers)


@dataclass(frozen=True, slots=True)
class ResourcePolicy:
    """Only echoed. `serial` is that of a stream, or 0 for the table. `revision` is in Unix milliseconds."""

    serial: int
    document: str
    revision: int


@dataclass(frozen=True, slots=True)
class Insights:
    """Contributor Insights is on for the global index with this `serial`, or 0 for the table. Only echoed."""

    serial: int
    mode: str
    updated_at: float


@dataclass(frozen=True)
class TableDefinition:
    """What the table's owner asked for. A table without `throughput` is billed on demand.

    An index or stream is removed by marking it as deleting. The engine loop then drops it.
    """

    name: str
    keys: KeySchema
    throughput: Throughput | None = None
    max_throughput: MaxThroughput = field(default_factory=MaxThroughput)
    indexes: tuple[Index, ...] = ()
    streams: tuple[Stream, ...] = ()
    last_serial: int = 0
    """The highest serial that any index or stream of this table has had."""
    ttl_attribute: str | None = None
    tags: dict[str, str] = field(default_factory=dict)
    warm_throughput: Throughput | None = None
    history: ThroughputHistory = field(default_factory=ThroughputHistory)
    on_demand_switches: tuple[float, ...] = ()
    """Unix times at which it last became on-demand, oldest first."""
    deletion_protection: bool = False
    table_class: str | None = None
    table_class_changed_at: float | None = None
    kms_key: str | None = None
    """Only echoed: nothing is encrypted with it."""
    replication: Replication | None = None
    """None for a leader table. The kind never changes, and a leaderless table has no index or stream."""
    origin: Origin | None = None
    membership: Membership | None = None
    dropped_serials: tuple[int, ...] = ()
    """Of rows that it kept for replicas or a history which are gone, until every range knows."""
    recovery: Recovery | None = None
    scaling: tuple[ScalingTarget, ...] = ()
    """In the order of their lanes. An on-demand table has none."""
    policies: tuple[ResourcePolicy, ...] = ()
    insights: tuple[Insights, ...] = ()

    @cached_property
    def is_closed(self) -> bool:
        """A witness, or a replica that is being filled or removed."""
        return self.membership is not None and (
            self.membership.is_witness or self.membership.state != "active"
        )

    @cached_property
    def is_strong(self) -> bool:
        return self.membership is not None and self.membership.is_strong

    @property
    def is_witness(self) -> bool:
        return self.membership is not None and self.membership.is_witness

    @property
    def inner_serials(self) -> tuple[int, ...]:
        """Of all the rows that go with it. Its streams outlive it."""
        own = self.membership.serials if self.membership else ()
        history = (self.recovery.serial,) if self.recovery else ()
        return *(index.serial for index in self.indexes), *own, *history, *self.dropped_serials

    @property
    def is_restoring(self) -> bool:
        """Until that ends the ranges are not told of the table, so it stays CREATING."""
        return self.origin is not None and self.origin.in_progress

    @cached_property
    def throttling(self) -> Throttling:
        """How its capacity is enforced. A strict table has no burst."""
        return THROTTLING_MODES[self.tags.get(THROTTLING_TAG, "on")]

    @property
    def billing_mode(self) -> str:
        return "PAY_PER_REQUEST" if self.throughput is None else "PROVISIONED"

    @cached_property
    def live_indexes(self) -> tuple[Index, ...]:
        """The indexes that writes maintain."""
        return tuple(index for index in self.indexes if index.state != "deleting")

    @cached_property
    def local_indexes(self) -> tuple[Index, ...]:
        return tuple(index for index in self.live_indexes if not index.is_global)

    @cached_property
    def global_indexes(self) -> tuple[Index, ...]:
        return tuple(index for index in self.live_indexes if index.is_global)

    @cached_property
    def stream(self) -> Stream | None:
        """The stream that writes go to."""
        return next((stream for stream in self.streams if stream.disabled_at is None), None)

    @cached_property
    def streams_images(self) -> bool:
        """Whether a write also copies its item into a stream record."""
        return self.stream is not None and self.stream.view != "KEYS_ONLY"

    @property
    def deleting_serials(self) -> tuple[int, ...]:
        indexes = (index.serial for index in self.indexes if index.state == "deleting")
        return *indexes, *(stream.serial for stream in self.streams if stream.deleting), *self.dropped_serials

    @property
    def layout(self) -> object:
        """What nodes must know has changed. A definition with another layout gets a new version."""
        live = [index.serial for index in self.live_indexes]
        logs = self.stream and self.stream.serial, self.recovery and self.recovery.serial
        return live, logs, self.deleting_serials, self.membership

    def to_document(self) -> Document:
        document: Document = msgspec.to_builtins(self)
        return document

    @classmethod
    def from_document(cls, document: Document) -> Self:
        return msgspec.convert(document, cls)


@dataclass(frozen=True, slots=True)
class Table:
    """A table in the catalog. `id` is never reused; `version` rises with each change of layout."""

    id: int
    uuid: str
    version: int
    deleting: bool
    created_at: float
    definition: TableDefinition
    committed_version: int = 1
    """The version that every range has committed, or 0 until the table can serve requests."""
    revision: int = 0
    """Rises with every change of any kind."""
    fewest_copies: int | None = None
    """Of a leaderless row, after the weakest settings and every lost disk since they were last counted."""
    was_buffered: bool = False
    """Whether the write buffer has been on since then."""
    former_n: int = 0
    """Unless 0, R homes may all lack a row. It is then among the homes of this N or today's, if higher."""
    sandbox: int = 0
    region: str = ""
    resets: int = 0
    """How often its sandbox had been reset when it was made."""
    floors: tuple[int, ...] = ()
    """If a reset or a restore filled it, how far that took each range's log. No read shows less."""

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def is_serving(self) -> bool:
        return not self.deleting and self.committed_version > 0

    @property
    def leaves_backup(self) -> bool:
        recovery = self.definition.recovery
        return self.deleting and recovery is not None and recovery.leaves_backup

    @property
    def takes_requests(self) -> bool:
        return not self.deleting and self.committed_version > 0 and not self.definition.is_closed

    @property
    def status(self) -> str:
        membership = self.definition.membership
        state = membership.state if membership else "active"
        if self.deleting or state in ("leaving", "parted"):
            return "DELETING"
        if self.committed_version == 0 or state == "joining":
            return "CREATING"
        is_changing = membership is not None and any(peer.state != "active" for peer in membership.peers)
        return "ACTIVE" if self.committed_version == self.version and not is_changing else "UPDATING"

    @property
    def sure_copies(self) -> int:
        """The disks that are sure to have each row of a leaderless table, whatever it was written with."""
        promised = self.definition.replication.copies if self.definition.replication else 1
        return min(promised, self.fewest_copies or promised)

    def part_id(self, serial: int) -> int:
        """The id under which nodes keep the rows of one of its indexes or streams."""
        return part_id(self.id, serial)

    def storage_id(self, index: Index | None) -> int:
        return self.id if index is None else self.part_id(index.serial)


def part_id(owner_id: int, serial: int) -> int:
    """The id of one more table of rows that belongs to a table or a queue. Serial 0 gives the owner's own."""
    return serial << _TABLE_ID_BITS | owner_id


def owner_of(storage_id: int) -> int:
    """The `owner_id` that `part_id` was given."""
    return storage_id & OWNER_MASK
