"""Decides whether one register's history is linearizable, in O(n log n) and without a search.

That is possible because no value is written twice (Gibbons and Korach, "Testing shared memories", 1997).
A `write`, the reads of its value, the `swap` that expected that value, the reads of the swap's value and
so on form a *run*: they happened in that order, with nothing between them. So the history is linearizable
if real time contradicts no run's own order, and no two runs must each come before the other. (A longer
cycle of runs always holds such a pair.)

- A swap whose condition failed is a read of the value that it was shown.
- An indeterminate write that nobody saw is left out. One that was seen has no end.
- A `peek`, an eventual read, may be as old as it likes: it is a read that has no start.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from console.lab.history import CONDITION_FAILED, Operation, Outcome

_MAX_SHRUNK = 60


@dataclass(frozen=True, slots=True)
class Contradiction:
    message: str
    proof: Sequence[Operation]


@dataclass(frozen=True, slots=True)
class _Run:
    first_to_end: Operation
    last_to_start: Operation
    first_end_s: float
    last_start_s: float


def written(write: Operation) -> int:
    value: int = write.value["to"] if write.action == "swap" else write.value
    return value


def contradiction(operations: Sequence[Operation]) -> Contradiction | None:
    """None if the history is linearizable. The proof holds the write of every value that it mentions."""
    register = _Register(operations)
    if (found := register.contradiction()) is None:
        return None
    proof = register.with_causes(found.proof)
    is_shrinking = len(proof) <= _MAX_SHRUNK
    while is_shrinking:
        is_shrinking = False
        for spare in proof:
            rest = [one for one in proof if one is not spare]
            # Without its write any read would be a contradiction, but not one that this history holds.
            if register.is_explained(rest) and (smaller := _Register(rest).contradiction()):
                found, proof, is_shrinking = smaller, rest, True
                break
    return Contradiction(found.message, proof)


class _Register:
    def __init__(self, operations: Sequence[Operation]) -> None:
        self._writes = {written(one): one for one in operations if one.is_write}
        self._served = [one for one in operations if one.is_served]
        self._seen_by: dict[int, Operation] = {}
        """For each indeterminate write that must have landed, an operation that shows it."""
        for one in self._served:
            while (source := self._source(one)) and source.outcome is Outcome.INDETERMINATE:
                if source.id in self._seen_by:
                    break
                self._seen_by[source.id], one = one, source
        self._effective = [one for one in operations if one.is_served or one.id in self._seen_by]

    def with_causes(self, operations: Iterable[Operation]) -> list[Operation]:
        found: dict[int, Operation] = {}
        waiting = list(operations)
        while waiting:
            if (one := waiting.pop()).id not in found:
                found[one.id] = one
                waiting += filter(None, (self._source(one), self._seen_by.get(one.id)))
        return list(found.values())

    def is_explained(self, operations: Sequence[Operation]) -> bool:
        ids = {one.id for one in operations}
        return all(source.id in ids for source in map(self._source, operations) if source)

    def contradiction(self) -> Contradiction | None:
        reads: dict[int | None, list[Operation]] = defaultdict(list)
        swaps: dict[int | None, Operation] = {}
        for one in self._effective:
            if one.action == "write":
                continue
            value, source = _seen(one), self._source(one)
            if value is not None and (source is None or source.outcome is Outcome.FAILED):
                return Contradiction(f"{value} was seen, though refused or never written.", [one])
            if not _is_swap(one):
                if one.action == "swap" and value == one.value["from"]:
                    return Contradiction("A swap was refused by the very value that it expected.", [one])
                reads[value].append(one)
            elif (rival := swaps.setdefault(value, one)) is not one:
                return Contradiction("Two swaps replaced the same value.", [rival, one])
        runs = []
        for head in (None, *(one for one in self._effective if one.action == "write")):
            stages, value = ([[head]], written(head)) if head else ([], None)
            while swap := swaps.pop(value, None):
                stages += reads[value], [swap]
                value = written(swap)
            stages.append(reads[value])
            if found := _out_of_order(stages):
                return found
            if members := [one for stage in stages for one in stage]:
                first, last = min(members, key=_end_s), max(members, key=_start_s)
                # The empty register was there before anything else.
                runs.append(_Run(first, last, _end_s(first) if head else -math.inf, _start_s(last)))
        if swaps:
            return Contradiction("Swaps replaced each other's values in a circle.", [swaps.popitem()[1]])
        return _interleaved(runs)

    def _source(self, one: Operation) -> Operation | None:
        """The write of the value that an operation found."""
        if one.action == "write" or (one.outcome is Outcome.FAILED and not one.is_served):
            return None
        value = _seen(one)
        return None if value is None else self._writes.get(value)


def _out_of_order(stages: Sequence[Sequence[Operation]]) -> Contradiction | None:
    last_to_start: Operation | None = None
    for stage in filter(None, stages):
        first = min(stage, key=_end_s)
        if last_to_start and _end_s(first) < _start_s(last_to_start):
            message = "A value was seen before it was written, or after a swap had replaced it."
            return Contradiction(message, [first, last_to_start])
        last_to_start = max([*stage, last_to_start or first], key=_start_s)
    return None


def _interleaved(runs: list[_Run]) -> Contradiction | None:
    """A run must precede another if any of its operations ended before one of the other's started."""
    runs.sort(key=lambda run: run.first_end_s)
    latest = list(accumulate(runs, _later))
    for place, run in enumerate(runs):
        preceding = bisect_left(runs, run.last_start_s, hi=place, key=lambda other: other.first_end_s)
        if preceding and (other := latest[preceding - 1]).last_start_s > run.first_end_s:
            proof = [other.first_to_end, other.last_to_start, run.first_to_end, run.last_to_start]
            return Contradiction("A value was seen after another had replaced it.", proof)
    return None


def _later(one: _Run, other: _Run) -> _Run:
    return other if other.last_start_s > one.last_start_s else one


def _is_swap(one: Operation) -> bool:
    return one.action == "swap" and one.error != CONDITION_FAILED


def _seen(one: Operation) -> int | None:
    value: int | None = one.value["from"] if _is_swap(one) else one.result
    return value


def _start_s(one: Operation) -> float:
    return -math.inf if one.action == "peek" else one.started_s


def _end_s(one: Operation) -> float:
    return one.latest_effect_s
