"""Finds the words that only look like labels, such as the tenant in `acme#17`: there are too many."""

import re
from collections import defaultdict
from typing import TypeAlias

from msgspec.structs import replace

from console.traffic.model.patterns import Part
from console.traffic.model.templates import BLANK

MAX_WORDS = 20
MAX_CAPITAL_LABELS = 60
"""`ORDER#` is hardly ever a value, and one table may hold many entities."""

_LABEL = re.compile(r"[^#:|/{}]+")

_Place: TypeAlias = tuple[str, str, int, bool, bool]
"""A table, an attribute, the number of the segment, whether it is the last, and whether it is in capitals."""


class Vocabulary:
    """With more `patience` it learns more words before it blanks them."""

    def __init__(self, patience: int = 1) -> None:
        self._patience = patience
        self._words: defaultdict[_Place, set[str]] = defaultdict(set)

    def learn(self, part: Part) -> None:
        for attribute, _, template in part.key:
            for label in _LABEL.finditer(template):
                if not self._is_crowded(place := _place(part, attribute, label)):
                    self._words[place].add(label[0])

    def blanked(self, part: Part) -> Part:
        def blank(attribute: str, template: str) -> str:
            # ElectroDB's labels are certain.
            if template.startswith("$"):
                return template
            return _LABEL.sub(
                lambda label: BLANK if self._is_crowded(_place(part, attribute, label)) else label[0],
                template,
            )

        return replace(part, key=tuple((name, test, blank(name, text)) for name, test, text in part.key))

    def _is_crowded(self, place: _Place) -> bool:
        *_, is_last, is_capital = place
        limit = MAX_CAPITAL_LABELS if is_capital and not is_last else MAX_WORDS
        return len(self._words.get(place, ())) > limit * self._patience


def _place(part: Part, attribute: str, label: re.Match[str]) -> _Place:
    number = sum(label.string.count(separator, 0, label.start()) for separator in "#:|/")
    return part.table, attribute, number, label.end() == len(label.string), label[0].isupper()
