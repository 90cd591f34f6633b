"""The units of a planned call, by the functions that meter real ones, with the arithmetic in words."""

from dataclasses import dataclass

from storeengine.capacity import units
from storeengine.capacity.figures import TIMES, figure
from storeengine.capacity.limits import Direction

_DOUBLED = f" {TIMES} 2 in a transaction"


@dataclass(frozen=True, slots=True)
class Step:
    """One part of a call. `index` is None for the table itself."""

    index: str | None
    direction: Direction
    units: float
    arithmetic: str


def reads(
    what: str,
    index: str | None,
    size_bytes: int,
    count: float,
    *,
    consistent: bool,
    transactional: bool = False,
) -> Step:
    """Items, or pages of them, that are each rounded on their own."""
    words = f"{what}: {size_bytes:,} B → {figure(units.read_units(size_bytes, consistent=True))} {TIMES} 4 KB"
    if transactional:
        words += _DOUBLED
    elif not consistent:
        words += f" {TIMES} 0.5 eventually consistent"
    each = units.read_units(size_bytes, consistent=consistent, transactional=transactional)
    return _repeated(index, Direction.READ, each, count, words)


def item_writes(what: str, before_bytes: int, after_bytes: int, count: float, *, transactional: bool) -> Step:
    words = f"{what}: {_write_rounding(max(before_bytes, after_bytes))}{_DOUBLED * transactional}"
    each = units.write_units(before_bytes, after_bytes, transactional=transactional)
    return _repeated(None, Direction.WRITE, each, count, words)


def entry_writes(index: str, before_bytes: int, after_bytes: int, count: float, *, moves: bool) -> Step:
    """For writes that change what the index holds."""
    if moves:
        words = f"entry moved: out {_write_rounding(before_bytes)}, in {_write_rounding(after_bytes)}"
    else:
        verb = "changed" if before_bytes and after_bytes else "added" if after_bytes else "removed"
        words = f"entry {verb}: {_write_rounding(max(before_bytes, after_bytes))}"
    each = units.entry_write_units(before_bytes, after_bytes, moves=moves)
    return _repeated(index, Direction.WRITE, each, count, words)


def _repeated(index: str | None, direction: Direction, each: float, count: float, words: str) -> Step:
    words = f"{words} = {figure(each)}"
    if count != 1:
        words += f"; {TIMES} {figure(count)} = {figure(each * count)}"
    return Step(index, direction, each * count, words)


def _write_rounding(size_bytes: int) -> str:
    return f"{size_bytes:,} B → {figure(units.write_units(size_bytes))} {TIMES} 1 KB"
