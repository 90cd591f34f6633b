"""What is wrong with a design, and where. An error leaves its subject out of the estimate or of a deploy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Path: TypeAlias = tuple[str | int, ...]
"""Members and positions that lead to a place in the design's JSON."""


@dataclass(frozen=True, slots=True)
class Problem:
    path: Path
    message: str
    severity: Literal["error", "warning"] = "error"

    def under(self, *path: str | int) -> "Problem":
        return Problem((*path, *self.path), self.message, self.severity)


def repeated_names(member: str, noun: str, names: Sequence[str]) -> Iterator[Problem]:
    seen = set()
    for position, name in enumerate(names):
        if name and name in seen:
            yield Problem((member, position, "name"), f"There is already {noun} named {name}.")
        seen.add(name)
