"""The items that changed between two moments, and who changed them.

An item's change runs from the first write that a selection matches to the last. It can be undone only if no
other write followed that first one, whether between the two moments or after them.

The history has no index by time, so each call goes through a bounded part of it, and says where to go on.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from storeengine.authors import Author
from storeengine.errors import ValidationError
from storeengine.items.keys import ItemKey
from storeengine.items.stored import StoredItem
from storeengine.items.types import Item
from storeengine.leader.coordinator import all_of
from storeengine.nodes.records import END_OF_KEYS
from storeengine.operations.history.reading import History
from storeengine.operations.storage.history_rows import Step, name_of
from storeengine.operations.storage.rows import row_id

MAX_SEARCHES = 64
MAX_STEPS = 20_000
MAX_PAGE_BYTES = 4 << 20
MAX_WRITERS = 20

_READ_AT_ONCE = 50
_RANGES_AT_ONCE = 8
_FEW_STEPS = 200


@dataclass(frozen=True, slots=True)
class Selection:
    """The writes after one time and up to another. Check both with `window.checked_us`."""

    after_us: int
    through_us: int
    by: Mapping[str, str] = field(default_factory=dict)
    """What the fields of a write's `Author` must be."""
    keys: frozenset[ItemKey] | None = None
    """Only these items."""


class Change(NamedTuple):
    key: Item
    before: StoredItem | None
    after: StoredItem | None
    first_us: int
    last_us: int
    """Unless it is `overwritten_by` somebody, this is the time of the item's last write."""
    writes: int
    writers: list[Author]
    """The last write of each, for at most MAX_WRITERS."""
    overwritten_by: Author | None
    """The first write after `first_us` that is not selected. An undo would destroy it."""

    @property
    def kind(self) -> Literal["added", "changed", "removed"]:
        return "added" if self.before is None else "removed" if self.after is None else "changed"


class Share(Struct):
    """What one writer did. Its items include those that ended as they began."""

    writer: Author
    first_us: int
    last_us: int
    writes: int = 0
    items: int = 0


class _Touched(Struct, array_like=True):
    """What has been seen of one item's writes."""

    row_key: bytes
    first_us: int
    last_us: int = 0
    writes: int = 0
    writers: list[Author] = []
    overwritten_by: Author | None = None

    def add(self, step: Step) -> None:
        self.last_us = step.at_us
        self.writes += 1
        writer = writer_of(step.author)
        others = [one for one in self.writers if writer_of(one) != writer]
        self.writers = [*others, step.author][-MAX_WRITERS:]


class _Place(Struct, array_like=True):
    range_id: int = 0
    start: bytes = b""
    item: _Touched | None = None
    """The one in the middle of whose writes it stopped."""

    def encode(self) -> str:
        return urlsafe_b64encode(msgspec.msgpack.encode(self)).decode()

    @classmethod
    def of(cls, cursor: str | None, range_count: int) -> Self:
        try:
            place = msgspec.msgpack.decode(urlsafe_b64decode(cursor), type=cls) if cursor else cls()
        except ValueError:
            place = None
        if place is None or not 0 <= place.range_id < range_count:
            raise ValidationError("The cursor is damaged. Send back the `next` of a reply as it is.")
        return place


def writer_of(author: Author) -> Author:
    """What all the writes of one pattern, job or user have in common."""
    return replace(author, request="", access_key="")


class Changes:
    """A page may be short or empty, and still have a cursor. Cursors may be stored."""

    def __init__(self, history: History, selection: Selection) -> None:
        self._history = history
        self._selection = selection
        keys = selection.keys
        self._rows = None if keys is None else {row_id(history.table, None, key).key for key in keys}

    async def page(self, cursor: str | None, limit: int) -> tuple[list[Change], str | None]:
        """In the order of a Scan. An item that ended as it began is left out."""
        walk = _Walk(self._history, self._selection, cursor)
        found: list[Change] = []
        room_bytes = MAX_PAGE_BYTES
        while (place := walk.next_place()) is not None:
            touched = self._fold(place.item, await walk.read(place))
            if walk.is_within(place.range_id) and touched:
                walk.carry(touched.pop())
            while touched:
                count = min(_READ_AT_ONCE, limit - len(found))
                some, touched = touched[:count], touched[count:]
                for one, change in zip(some, await self._changes(place.range_id, some), strict=True):
                    if change is None:
                        continue
                    found.append(change)
                    room_bytes -= sum(item.size for item in (change.before, change.after) if item)
                    if len(found) == limit or room_bytes <= 0:
                        return found, _Place(place.range_id, name_of(one.row_key) + END_OF_KEYS).encode()
        return found, walk.cursor

    async def summary(self, cursor: str | None) -> tuple[list[Share], str | None]:
        """By writer, most writes first. The pages' figures add up."""
        walk = _Walk(self._history, self._selection, cursor)
        shares: dict[Author, Share] = {}
        items: Counter[Author] = Counter()
        while (place := walk.next_place()) is not None:
            steps = list(filter(self._selects, await walk.read(place)))
            carried = place.item
            counted = {(carried.row_key, writer_of(one)) for one in carried.writers} if carried else set()
            written = set()
            for step in steps:
                writer = writer_of(step.author)
                written.add((step.row_key, writer))
                if (share := shares.get(writer)) is None:
                    share = shares[writer] = Share(writer, step.at_us, step.at_us)
                share.first_us, share.last_us = (
                    min(share.first_us, step.at_us),
                    max(share.last_us, step.at_us),
                )
                share.writes += 1
            items.update(writer for _, writer in written - counted)
            last = (step for step in steps if step.row_key == steps[-1].row_key)
            if walk.is_within(place.range_id) and (touched := self._fold(carried, last)):
                walk.carry(touched[-1])
        found = (replace(share, items=items[writer]) for writer, share in shares.items())
        return sorted(found, key=lambda share: -share.writes), walk.cursor

    def _selects(self, step: Step) -> bool:
        if self._rows is not None and step.row_key not in self._rows:
            return False
        return all(getattr(step.author, name) == wanted for name, wanted in self._selection.by.items())

    def _fold(self, carried: _Touched | None, steps: Iterable[Step]) -> list[_Touched]:
        touched = [carried] if carried else []
        for step in steps:
            is_known = bool(touched) and touched[-1].row_key == step.row_key
            if self._selects(step):
                if not is_known:
                    touched.append(_Touched(step.row_key, step.at_us))
                touched[-1].add(step)
            elif is_known and touched[-1].overwritten_by is None:
                touched[-1].overwritten_by = step.author
        return touched

    async def _changes(self, range_id: int, touched: list[_Touched]) -> list[Change | None]:
        runs = [(one.row_key, one.first_us, one.last_us) for one in touched]
        names = [attribute.name for attribute in self._history.table.definition.keys.attributes]
        changes: list[Change | None] = []
        for one, (before, after, later) in zip(
            touched, await self._history.around(range_id, runs), strict=True
        ):
            if (either := before or after) is None or (before and after and before.same_as(after)):
                changes.append(None)
                continue
            item = either.decode()
            key, other = {name: item[name] for name in names}, one.overwritten_by or later
            changes.append(
                Change(key, before, after, one.first_us, one.last_us, one.writes, one.writers, other)
            )
        return changes


class _Walk:
    """One call's way through the history."""

    def __init__(self, history: History, selection: Selection, cursor: str | None) -> None:
        self._history = history
        self._times = selection.after_us, selection.through_us
        self._place: _Place | None = _Place.of(cursor, history.range_count)
        self._searches = self._steps = 0
        self._is_sparse = False
        self._ahead: dict[int, tuple[list[Step], bytes | None]] = {}
        """The start of each range that has been searched before its turn."""

    @property
    def cursor(self) -> str | None:
        return self._place.encode() if self._place else None

    def next_place(self) -> _Place | None:
        """None at the end, and once the call has done enough."""
        return self._place if self._searches < MAX_SEARCHES and self._steps < MAX_STEPS else None

    async def read(self, place: _Place) -> list[Step]:
        steps, rest = await self._search(place)
        self._is_sparse = len(steps) < _FEW_STEPS
        self._searches += 1
        self._steps += len(steps)
        if rest is not None:
            self._place = _Place(place.range_id, rest)
        else:
            self._place = (
                _Place(place.range_id + 1) if place.range_id + 1 < self._history.range_count else None
            )
        return steps

    async def _search(self, place: _Place) -> tuple[list[Step], bytes | None]:
        """Where ranges have few changes, many will be needed, and one at a time would be mostly waiting."""
        search = partial(self._history.steps, *self._times)
        if self._is_sparse and not place.start and place.range_id not in self._ahead:
            range_ids = range(place.range_id, self._history.range_count)[:_RANGES_AT_ONCE]
            self._ahead = dict(zip(range_ids, await all_of(map(search, range_ids)), strict=True))
        return self._ahead.pop(place.range_id, None) or await search(place.range_id, place.start)

    def is_within(self, range_id: int) -> bool:
        return self._place is not None and self._place.range_id == range_id

    def carry(self, item: _Touched) -> None:
        """More of its writes may follow."""
        assert self._place is not None
        self._place.item = item
