"""Finds the words that only look like labels, such as the tenant in `acme#17`: there are too many.

The keys of a map, such as the voter in `votes.alice`, are found in the same way.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from msgspec.structs import replace

from console.traffic.model.patterns import Part
from console.traffic.model.templates import BLANK

MAX_WORDS = 20
MAX_CAPITAL_LABELS = 60
"""`ORDER#` is hardly ever a value, and one table may hold many entities."""
MAX_MEMBERS = 30

_PATH = re.compile(r"(?<![^\s,(])[^\s.,()]+\.[^\s,()]+")
_LABEL = re.compile(r"[^#:|/{}]+")

_Place: TypeAlias = tuple[str, str, int, bool, bool]
"""A table, an attribute, the number of the segment, whether it is the last, and whether it is in capitals."""


class Vocabulary:
    """With more `patience` it learns more words before it blanks them."""

    def __init__(self, patience: int = 1) -> None:
        self._patience = patience
        self._words: defaultdict[_Place, set[str]] = defaultdict(set)
        self._members: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        """By table and map."""

    def learn(self, part: Part) -> None:
        for attribute, _, template in part.key:
            for label in _LABEL.finditer(template):
                if not self._is_crowded(place := _place(part, attribute, label)):
                    self._words[place].add(label[0])
        # One request that names many members of a map knows them as fields.
        named: defaultdict[str, set[str]] = defaultdict(set)
        for words in (part.condition, part.update, part.filter, *part.projection):
            for parent, member in _members_in(words):
                named[parent].add(member)
        for parent, members in named.items():
            if not self._has_many_members(part.table, parent):
                self._members[part.table, parent].add(min(members))

    def blanked(self, part: Part) -> Part:
        def blank(attribute: str, template: str) -> str:
            # ElectroDB's labels are certain.
            if template.startswith("$"):
                return template
            return _LABEL.sub(
                lambda label: BLANK if self._is_crowded(_place(part, attribute, label)) else label[0],
                template,
            )

        def blank_path(path: re.Match[str]) -> str:
            words, *steps = path[0].split(".")
            for step in steps:
                name, bracket, rest = step.partition("[")
                words += f".{BLANK if self._has_many_members(part.table, words) else name}{bracket}{rest}"
            return words

        return replace(
            part,
            key=tuple((name, test, blank(name, text)) for name, test, text in part.key),
            condition=_PATH.sub(blank_path, part.condition),
            update=_PATH.sub(blank_path, part.update),
            filter=_PATH.sub(blank_path, part.filter),
            projection=tuple(dict.fromkeys(_PATH.sub(blank_path, path) for path in part.projection)),
        )

    def _has_many_members(self, table: str, parent: str) -> bool:
        return len(self._members.get((table, parent), ())) > MAX_MEMBERS * self._patience

    def _is_crowded(self, place: _Place) -> bool:
        *_, is_last, is_capital = place
        limit = MAX_CAPITAL_LABELS if is_capital and not is_last else MAX_WORDS
        return len(self._words.get(place, ())) > limit * self._patience


def _place(part: Part, attribute: str, label: re.Match[str]) -> _Place:
    number = sum(label.string.count(separator, 0, label.start()) for separator in "#:|/")
    return part.table, attribute, number, label.end() == len(label.string), label[0].isupper()


def _members_in(words: str) -> Iterator[tuple[str, str]]:
    """Each name after a dot, with the path of its map."""
    for path in _PATH.findall(words):
        steps = path.split(".")
        for depth in range(1, len(steps)):
            yield ".".join(steps[:depth]), steps[depth].partition("[")[0]
