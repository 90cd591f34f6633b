"""A model of last-writer-wins. It knows only the order in which each replica took the writes of each item.

A write was built on whatever its own replica had taken just before. Stamps serve as names and ranks, and what
they claim to have seen is never read. A diary has the writes taken, by table id and item.
"""

from itertools import pairwise
from typing import NamedTuple


class Taken(NamedTuple):
    name: tuple[bytes, int, str]
    """Its item, time and Region. Of two writes of an item, the higher name wins."""
    item: bytes | None
    by_expiry: bool
    is_own: bool

    @classmethod
    def of(cls, write, *, is_own=False):
        return cls((write.key.partition, *write.stamp.rank), write.item, write.by_expiry, is_own)


class Ancestry:
    def __init__(self, diary):
        self._diary = diary
        self.made = {one.name: one for taken in diary.values() for one in taken if one.is_own}
        self._bases = {
            new.name: old.name for taken in diary.values() for old, new in pairwise(taken) if new.is_own
        }

    def line(self, name):
        """A write, and all that it was built on."""
        line = set()
        while name is not None and name not in line:
            line.add(name)
            name = self._bases.get(name)
        return line

    def winners(self):
        """By item."""
        every = sorted((one for taken in self._diary.values() for one in taken), key=lambda one: one.name)
        return {one.name[0].decode(): one for one in every}

    def losers(self):
        """With the write that threw each out of its own Region's item."""
        losers = {}
        for taken in self._diary.values():
            own = {one.name for one in taken if one.is_own and not one.by_expiry}
            for old, new in pairwise(taken):
                for name in own & self.line(old.name) - self.line(new.name):
                    losers.setdefault(name, new.name)
        return losers

    def not_built_on(self):
        """The writes that left no trace in the final items."""
        kept = set().union(*(self.line(one.name) for one in self.winners().values()))
        return {name for name, one in self.made.items() if name not in kept and not one.by_expiry}
