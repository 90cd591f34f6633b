"""The values that a key can take, to tell whether two entities, or an entity and a condition, can meet.

`#` separates the pieces of a key, so an attribute in a template is taken to hold none. Beyond that the
answer errs towards "they can": only the text before a piece's first field and after its last is compared.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

from console.designer.model import key_templates

SEPARATOR = "#"
_LAST_CHARACTER = "\U0010ffff"
_NUMBER_STARTS = tuple("-0123456789")


@dataclass(frozen=True, slots=True)
class _Piece:
    head: str = ""
    tail: str | None = None
    """None if the piece has no field, and so is just its head."""
    has_number_first: bool = False

    def can_start_as(self, other: "_Piece") -> bool:
        shorter, longer = sorted((self, other), key=lambda piece: len(piece.head))
        if not longer.head.startswith(shorter.head):
            return False
        rest = longer.head[len(shorter.head) :]
        return not rest or (
            shorter.tail is not None and (not shorter.has_number_first or rest.startswith(_NUMBER_STARTS))
        )

    def can_equal(self, other: "_Piece") -> bool:
        ends = sorted((each.head if each.tail is None else each.tail for each in (self, other)), key=len)
        # A field is never empty, so it leaves no room to equal the bare text before it.
        is_bare = self.head == other.head and (self.tail is None) != (other.tail is None)
        return self.can_start_as(other) and ends[1].endswith(ends[0]) and not is_bare


@dataclass(frozen=True)
class KeyShape:
    pieces: tuple[_Piece, ...]
    is_open: bool = False
    """Whether anything at all may follow the head of the last piece."""

    @cached_property
    def lead(self) -> str:
        """The text that every value starts with."""
        varying = next((place for place, each in enumerate(self.pieces) if each.tail is not None), None)
        return SEPARATOR.join(each.head for each in self.pieces[: None if varying is None else varying + 1])

    @property
    def is_constant(self) -> bool:
        return all(each.tail is None for each in self.pieces)

    @cached_property
    def highest(self) -> str:
        return self.lead if self.is_constant else self.lead + _LAST_CHARACTER

    def opened(self) -> Self:
        """Whatever begins with one of these values."""
        return replace(self, pieces=(*self.pieces[:-1], replace(self.pieces[-1], tail="")), is_open=True)

    def meets(self, other: "KeyShape") -> bool:
        # These two settle most pairs, and a large design compares millions.
        if self is other:
            return True
        if not (self.lead.startswith(other.lead) or other.lead.startswith(self.lead)):
            return False
        shorter, longer = sorted((self, other), key=lambda shape: (len(shape.pieces), not shape.is_open))
        if not shorter.is_open and len(shorter.pieces) != len(longer.pieces):
            return False
        *pairs, (ours, theirs) = zip(shorter.pieces, longer.pieces, strict=False)
        is_last_alike = ours.can_start_as(theirs) if shorter.is_open else ours.can_equal(theirs)
        return is_last_alike and all(left.can_equal(right) for left, right in pairs)


def shape_of(template: str, numbers: Collection[str] = ()) -> KeyShape:
    """`numbers` are the attributes of type N."""
    parts = key_templates.parts_of(template)
    return _shape(tuple((text, name and ("N" if name in numbers else "S")) for text, name, _ in parts))


@lru_cache(maxsize=4096)
def _shape(parts: tuple[tuple[str, str | None], ...]) -> KeyShape:
    pieces = [_Piece()]
    for text, kind in parts:
        first, *others = text.split(SEPARATOR)
        last = pieces[-1]
        pieces[-1] = _Piece(last.head + first) if last.tail is None else replace(last, tail=first)
        pieces += map(_Piece, others)
        if kind and pieces[-1].tail is None:
            pieces[-1] = _Piece(pieces[-1].head, "", kind == "N")
    return KeyShape(tuple(pieces))


def exactly(text: str) -> KeyShape:
    return KeyShape(tuple(map(_Piece, text.split(SEPARATOR))))


def starting_with(text: str) -> KeyShape:
    return exactly(text).opened()


def shape_seen_in(values: Collection[str]) -> KeyShape:
    """For a key without a template. Only a label such as `USER#`, if every value has it, is relied on."""
    if not any(SEPARATOR in value for value in values):
        return shape_of("{value}")
    label, *others = {"".join(value.partition(SEPARATOR)[:2]) for value in values}
    return starting_with("" if others else label)
