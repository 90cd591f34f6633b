"""What a design reads, writes and stores, in bytes and in the engine's units. `workloads` works it out."""

from dataclasses import dataclass

from console.designer.model.design import Action, Pattern, TableDesign
from storeengine.capacity import units


@dataclass(frozen=True, slots=True)
class Read:
    """`times` reads in each call, each of `size_bytes` and rounded on its own: items, or pages of them."""

    what: str
    """Such as "Order", "a page of 20 items" or "Order, fetched from the table"."""
    index: str | None
    times: float
    size_bytes: int
    consistent: bool
    transactional: bool = False

    @property
    def units(self) -> float:
        each = units.read_units(self.size_bytes, consistent=self.consistent, transactional=self.transactional)
        return self.times * each


@dataclass(frozen=True, slots=True)
class Write:
    """`times` writes in each call, to the table or to an index whose entry changes. 0 bytes is no item."""

    entity: str
    action: Action
    index: str | None
    times: float
    before_bytes: int
    after_bytes: int
    transactional: bool = False
    moves: bool = False
    """Whether an index's entry gets another key."""

    @property
    def units(self) -> float:
        before, after = self.before_bytes, self.after_bytes
        if self.index is None:
            return self.times * units.write_units(before, after, transactional=self.transactional)
        return self.times * units.entry_write_units(before, after, moves=self.moves)


@dataclass(frozen=True, slots=True)
class Work:
    """The average call of a pattern. `position` is the pattern's place in the design."""

    position: int
    pattern: Pattern
    table: TableDesign
    reads: tuple[Read, ...] = ()
    writes: tuple[Write, ...] = ()

    @property
    def read_units(self) -> float:
        return sum(read.units for read in self.reads)

    @property
    def write_units(self) -> float:
        return sum(write.units for write in self.writes)


@dataclass(frozen=True, slots=True)
class Holding:
    """`count` items of an entity in a table, or their entries in an index, of `size_bytes` each."""

    table: TableDesign
    index: str | None
    entity: str
    count: int
    size_bytes: int

    @property
    def billed_bytes(self) -> int:
        return self.count * units.billed_bytes(self.size_bytes)


@dataclass(frozen=True, slots=True)
class Workload:
    """What is too unfinished to be sized is left out."""

    works: tuple[Work, ...]
    holdings: tuple[Holding, ...]
