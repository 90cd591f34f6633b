"""What a design is. No Django and no I/O. This is also Ringside's file format: it may only gain fields.

Every field has a default and names may be empty or dangle, so that a half-finished design is still a design.
The types bound only what could not be stored or analysed quickly; `problems` reports the rest.
"""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, Self, TypeAlias

from msgspec import Meta

from storeengine.capacity.assumptions import Assumptions, TableClass
from storeengine.items.schema import KeyType, ProjectionType, StreamView
from storeengine.items.types import Document

FORMAT = "ringside-design"
VERSION = 1
MAX_NAME_CHARACTERS = 255
MAX_TABLES = 50
MAX_ENTITIES = 100
MAX_ATTRIBUTES = 200
MAX_SAMPLES = 5000
MAX_PATTERNS = 200
MAX_RELATIVE_PERCENT = 1e9

Name: TypeAlias = Annotated[str, Meta(max_length=MAX_NAME_CHARACTERS)]
Text: TypeAlias = Annotated[str, Meta(max_length=4096)]
Names: TypeAlias = Annotated[tuple[Name, ...], Meta(max_length=MAX_ATTRIBUTES)]
Count: TypeAlias = Annotated[int, Meta(ge=0, le=10**13)]
Percent: TypeAlias = Annotated[float, Meta(ge=0, le=100)]
ValueType: TypeAlias = Literal["S", "N", "B", "BOOL", "NULL", "M", "L", "SS", "NS", "BS"]
Action: TypeAlias = Literal["put", "update", "delete", "check"]
Operation: TypeAlias = Literal[
    "GetItem",
    "BatchGetItem",
    "TransactGetItems",
    "Query",
    "Scan",
    "PutItem",
    "UpdateItem",
    "DeleteItem",
    "BatchWriteItem",
    "TransactWriteItems",
]

KEYED_READS = frozenset({"GetItem", "BatchGetItem", "TransactGetItems"})
PAGED_READS = frozenset({"Query", "Scan"})
_ACTIONS: dict[str, Action] = {"PutItem": "put", "UpdateItem": "update", "DeleteItem": "delete"}


@dataclass(frozen=True, slots=True)
class Key:
    name: Name = ""
    type: KeyType = "S"


@dataclass(frozen=True, slots=True)
class Capacity:
    """Provisioned units a second."""

    read_units: Count = 5
    write_units: Count = 5


@dataclass(frozen=True, slots=True)
class Attribute:
    name: Name = ""
    type: ValueType = "S"
    size: Annotated[int, Meta(ge=0, le=10**9)] = 10
    """The bytes of a typical value, without the name."""
    distinct: Count | None = None
    """How many different values there are. None: every item has its own."""
    only_in_keys: bool = False
    """Templates use it, and the item does not hold it besides."""


@dataclass(frozen=True, slots=True)
class Entity:
    """A kind of item. It is in an index if it has all of the index's keys, as templates or attributes."""

    name: Name = ""
    count: Count = 1000
    attributes: Annotated[tuple[Attribute, ...], Meta(max_length=MAX_ATTRIBUTES)] = ()
    keys: Annotated[dict[Name, Text], Meta(max_length=MAX_ATTRIBUTES)] = field(default_factory=dict)
    """Templates by key attribute, such as {"PK": "USER#{id}"}. An empty one is none."""
    largest_collection: Count | None = None
    """The most of these items under one of the table's partition keys. None: they are spread evenly."""
    variant_of: Name = ""
    """The entity whose items these are, in another state: they share keys, and a Query for it means both."""

    @property
    def family(self) -> str:
        return self.variant_of or self.name


@dataclass(frozen=True, slots=True)
class Sample:
    """An item in DynamoDB's JSON. Its entity's templates fill in its keys wherever they can."""

    entity: Name = ""
    item: Document = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class IndexDesign:
    name: Name = ""
    kind: Literal["global", "local"] = "global"
    partition_keys: Annotated[tuple[Key, ...], Meta(max_length=8)] = ()
    """A global index has one to four of each. A local one always takes its table's partition key."""
    sort_keys: Annotated[tuple[Key, ...], Meta(max_length=8)] = ()
    projection: ProjectionType = "ALL"
    included: Names = ()
    """Counts only with INCLUDE."""
    capacity: Capacity | None = None
    """Counts only for a global index of a provisioned table. None: as much as the table."""
    settings: Document = field(default_factory=dict)
    """Further members of the index in CreateTable, such as OnDemandThroughput."""


@dataclass(frozen=True, slots=True)
class TableDesign:
    name: Name = ""
    partition_key: Key = field(default_factory=Key)
    sort_key: Key | None = None
    indexes: Annotated[tuple[IndexDesign, ...], Meta(max_length=50)] = ()
    entities: Annotated[tuple[Entity, ...], Meta(max_length=MAX_ENTITIES)] = ()
    samples: Annotated[tuple[Sample, ...], Meta(max_length=MAX_SAMPLES)] = ()
    capacity: Capacity | None = None
    """None: on demand."""
    table_class: TableClass = "STANDARD"
    stream: StreamView | None = None
    ttl_attribute: Name | None = None
    settings: Document = field(default_factory=dict)
    """Further members of CreateTable, such as Tags. They are deployed."""
    kept: Document = field(default_factory=dict)
    """What an import found that only exports use, such as replicas in other Regions."""


@dataclass(frozen=True, slots=True)
class Part:
    """So many items of one entity in each call. For a Query, those that it evaluates before the filter.

    For a Scan, those that are wanted: it evaluates the whole table or index, or up to its limit.
    """

    entity: Name = ""
    """Empty: the table's first."""
    count: Count = 1
    action: Action = "put"
    """Counts only in BatchWriteItem and TransactWriteItems."""
    fraction: Annotated[float, Meta(ge=-1, le=1)] = 0
    """How far the mean is from `count`, where some calls have more items than others."""

    @property
    def mean(self) -> float:
        return max(0, self.count + self.fraction)


@dataclass(frozen=True, slots=True)
class SizeShare:
    """`percent` of the calls handle `size_percent` of the typical bytes."""

    percent: Percent = 100
    size_percent: Annotated[float, Meta(ge=0, le=MAX_RELATIVE_PERCENT)] = 100


@dataclass(frozen=True, slots=True)
class IndexShare:
    """An index takes `percent` of the typical units: less if entries stay as they are, more if they move."""

    index: Name = ""
    percent: Annotated[float, Meta(ge=0, le=MAX_RELATIVE_PERCENT)] = 100
    projection: ProjectionType = "ALL"
    included: Names = ()
    """What the index held then. Once it holds more, no write is taken to leave it alone."""
    hottest_percent: Percent = 0
    """The share of these writes that go to the index's busiest partition key."""


@dataclass(frozen=True, slots=True)
class Mix:
    """How a pattern's calls differ from the typical one. All is relative, so the price follows edits."""

    missing_percent: Percent = 0
    """Of the keys that name no item. An update then adds one."""
    failed_percent: Percent = 0
    """Of the writes whose condition fails. They are paid for, and change no index."""
    sizes: Annotated[tuple[SizeShare, ...], Meta(max_length=10)] = ()
    """Units are rounded call by call, so a mean size is not enough. The other calls are typical."""
    indexes: Annotated[tuple[IndexShare, ...], Meta(max_length=50)] = ()


@dataclass(frozen=True, slots=True)
class Pattern:
    """Conditions hold their values: `PK = "USER#{id}" AND begins_with(SK, "ORDER#")`, `total > {least}`."""

    name: Name = ""
    table: Name = ""
    """Empty: the design's first."""
    operation: Operation = "Query"
    rate: Annotated[float, Meta(ge=0, le=1e9)] = 1
    """Calls a second, on average."""
    items: Annotated[tuple[Part, ...], Meta(max_length=MAX_ENTITIES)] = (Part(),)
    index: Name | None = None
    """For a Query or Scan, as are `filter` and `limit`. Only a Query has a key condition and an order."""
    key_condition: Text = ""
    filter: Text = ""
    limit: Count | None = None
    descending: bool = False
    consistent: bool = False
    attributes: Names = ()
    """What a read needs (none: whole items), or what an update sets."""
    removes: Names = ()
    """What an update removes."""
    parameters: Annotated[dict[Name, Text], Meta(max_length=MAX_ATTRIBUTES)] = field(default_factory=dict)
    """Example values for what is in braces. The others come from the first sample that fits."""
    hottest_percent: Percent = 0
    """The share of calls that go to the busiest partition key. 0: they are spread evenly."""
    page_limit: Count | None = None
    """The Limit of each request, where a call follows the cursor. `limit` is for all its pages together."""
    mix: Mix = field(default_factory=Mix)

    @property
    def typical(self) -> Self:
        """With every call alike, and pages as large as they can be."""
        items = tuple(replace(part, fraction=0) for part in self.items)
        return replace(self, items=items, page_limit=None, mix=Mix())

    @property
    def is_read(self) -> bool:
        return self.operation in KEYED_READS or self.operation in PAGED_READS

    @property
    def is_transaction(self) -> bool:
        return self.operation.startswith("Transact")

    @property
    def index_name(self) -> str | None:
        """The index that it reads, if its operation can read one."""
        return (self.index or None) if self.operation in PAGED_READS else None

    def action_of(self, part: Part) -> Action:
        return _ACTIONS.get(self.operation, part.action)


@dataclass(frozen=True, slots=True)
class Design:
    format: Literal["ringside-design"] = "ringside-design"
    version: int = VERSION
    name: Name = ""
    description: Text = ""
    tables: Annotated[tuple[TableDesign, ...], Meta(max_length=MAX_TABLES)] = ()
    patterns: Annotated[tuple[Pattern, ...], Meta(max_length=MAX_PATTERNS)] = ()
    assumptions: Assumptions = field(default_factory=Assumptions)
    kept: Document = field(default_factory=dict)
    """What an import found that only exports use."""

    def table_of(self, pattern: Pattern) -> TableDesign | None:
        return next((table for table in self.tables if pattern.table in (table.name, "")), None)
