"""Keeps count of the members of a document that were used, so that the others can be named."""

from collections.abc import Collection, Iterator
from typing import Any

from console.designer.formats.members import as_map, member, spelling
from storeengine.items.types import Document

_Path = tuple[str, ...]


class Tally:
    def __init__(self, document: Any) -> None:
        self._document = as_map(document)
        self._taken: set[_Path] = set()

    @property
    def is_untouched(self) -> bool:
        return not self._taken

    def peek(self, *path: str) -> Any:
        return member(self._document, *path)

    def take(self, *path: str) -> Any:
        """What lies at `path`, or None. The caller answers for all of it."""
        found: Any = self._document
        spelled = []
        for name in path:
            if (key := spelling(found, name)) is None:
                return None
            spelled.append(key)
            found = found[key]
        self._taken.add(tuple(spelled))
        return found

    def take_rest(self, but: Collection[str] = ()) -> Document:
        """The members of which nothing has been taken."""
        touched = {path[0] for path in self._taken}
        return {name: self.take(name) for name in self._document if name not in touched and name not in but}

    def left(self) -> list[str]:
        """The paths of what was not taken."""
        return [".".join(path) for path in self._left(self._document, ())]

    def _left(self, holder: Document, above: _Path) -> Iterator[_Path]:
        for name, value in holder.items():
            path = (*above, name)
            if path in self._taken or _is_empty(value):
                continue
            if any(taken[: len(path)] == path for taken in self._taken):
                yield from self._left(value, path)
            else:
                yield path


def _is_empty(value: Any) -> bool:
    return all(map(_is_empty, value.values())) if isinstance(value, dict) else value in (None, [], ())
