"""A recording's requests as steps that any copy can take.

A table's items lie in another order in each copy, so a recorded cursor means nothing there. The pages and
segments of one read are therefore one step, which follows the copy's own cursors.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import orjson

from console.traffic.model.kept import Kept
from storeengine.items.types import Document

CURSORS = {"Query": "ExclusiveStartKey", "Scan": "ExclusiveStartKey", "ExecuteStatement": "NextToken"}


@dataclass(slots=True)
class Leg:
    """The pages of one segment, or of a read that has none."""

    segment: int | None
    start: Document | str | None
    """Its first page's cursor, if the pages before were not recorded."""
    pages: int = 0
    reached_end: bool = False


@dataclass(slots=True)
class Step:
    operation: str
    request: Document
    """Without a cursor, a segment's number, or an ARN of the recorded sandbox."""
    at: float
    pattern: str
    tables: list[str]
    legs: list[Leg] = field(default_factory=list)
    scanned: int = 0
    returned: int = 0

    @property
    def calls(self) -> int:
        return sum(leg.pages for leg in self.legs) or 1

    @property
    def is_whole(self) -> bool:
        """Whether the application read all that there was."""
        has_all = len(self.legs) >= (self.request.get("TotalSegments") or 0)
        return has_all and all(leg.reached_end and not leg.start for leg in self.legs)


def steps_of(requests: Iterable[Kept]) -> list[Step]:
    steps: list[Step] = []
    awaited: dict[bytes, list[tuple[Step, Leg]]] = {}
    parallel: dict[bytes, list[Step]] = {}
    for kept in requests:
        step = Step(kept.operation, _by_names(kept.request), kept.at, kept.pattern, kept.tables)
        if kept.operation not in CURSORS:
            steps.append(step)
            continue
        start, segment = step.request.pop(CURSORS[kept.operation], None), step.request.pop("Segment", None)
        # Paginators lower the limit as they near the number of items that is wanted.
        read = step.request | {"Limit": None}
        if waiting := awaited.get(_text(read, segment, start)):
            step, leg = waiting.pop()
        else:
            leg = Leg(segment, start)
            others = [] if segment is None else parallel.setdefault(_text(read), [])
            if joined := next((one for one in others if all(x.segment != segment for x in one.legs)), None):
                step = joined
            else:
                steps.append(step)
                others.append(step)
            step.legs.append(leg)
            if len(step.legs) == step.request.get("TotalSegments"):
                others[:] = [one for one in others if one is not step]
        leg.pages, leg.reached_end = leg.pages + 1, kept.cursor is None
        step.scanned += kept.scanned
        step.returned += kept.returned
        if kept.cursor:
            awaited.setdefault(_text(read, segment, kept.cursor), []).append((step, leg))
    return steps


def _text(*parts: object) -> bytes:
    return orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)


def _by_names(request: Document) -> Document:
    named = dict(request)
    if isinstance(name := named.get("TableName"), str):
        named["TableName"] = name.rpartition(":table/")[2]
    if tables := named.get("RequestItems"):
        named["RequestItems"] = {name.rpartition(":table/")[2]: one for name, one in tables.items()}
    if parts := named.get("TransactItems"):
        named["TransactItems"] = [
            {kind: _by_names(one) for kind, one in part.items() if one} for part in parts
        ]
    return named
