"""What real time says about the order of operations. Equal times prove no order."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import accumulate

from console.lab.history import Operation, Outcome


def by_key(operations: Iterable[Operation]) -> dict[str, list[Operation]]:
    groups = defaultdict(list)
    for one in operations:
        groups[one.key].append(one)
    return groups


def final_read(operations: Sequence[Operation]) -> Operation | None:
    return next((one for one in reversed(operations) if one.is_final and one.is_ok), None)


def sweep(operations: Sequence[Operation]) -> Iterator[tuple[Operation, list[Operation]]]:
    """Each operation by its start, with those that ended before it and were not given with an earlier one."""
    unended = sorted(operations, key=lambda one: one.ended_s, reverse=True)
    for one in sorted(operations, key=lambda one: one.started_s):
        ended = []
        while unended[-1].ended_s < one.started_s:
            ended.append(unended.pop())
        yield one, ended


def could_show(read: Operation, write: Operation | None) -> bool:
    return write is not None and write.outcome is not Outcome.FAILED and write.started_s <= read.ended_s


class Overwrites:
    """Which acknowledged writes to one key certainly came after a value. The key starts as None."""

    def __init__(self, operations: Iterable[Operation], value_of: Callable[[Operation], Hashable]) -> None:
        writes = [one for one in operations if one.is_write and one.outcome is not Outcome.FAILED]
        self._written_by_s: dict[Hashable, float] = {None: -math.inf}
        for write in writes:
            value = value_of(write)
            self._written_by_s[value] = max(self._written_by_s.get(value, -math.inf), write.latest_effect_s)
        self._acknowledged = sorted((one for one in writes if one.is_ok), key=lambda one: one.started_s)
        ends_s = (one.ended_s for one in reversed(self._acknowledged))
        self._first_end_s = list(accumulate(ends_s, min, initial=math.inf))[::-1]

    def is_stale(self, read: Operation, value: Hashable) -> bool:
        return self._first_end_s[self._first_after(value)] < read.started_s

    def missed(self, read: Operation, value: Hashable) -> list[Operation]:
        """The writes that had replaced the value before the read began."""
        later = self._acknowledged[self._first_after(value) :]
        return [write for write in later if write.ended_s < read.started_s]

    def _first_after(self, value: Hashable) -> int:
        written_by_s = self._written_by_s.get(value, math.inf)
        return bisect_right(self._acknowledged, written_by_s, key=lambda one: one.started_s)
