"""Each key is a linearizable counter. Actions: increment, read and peek, whose results are its number."""

from bisect import bisect_right
from collections.abc import Sequence

from console.lab.checkers.result import Findings
from console.lab.checkers.timing import by_key, final_read, sweep
from console.lab.history import Operation, Outcome


def check_counters(operations: Sequence[Operation], findings: Findings) -> None:
    for key, calls in findings.in_time(by_key(operations).items()):
        answered = [one for one in calls if one.is_ok]
        holders: dict[int, Operation] = {}
        for one in sorted((one for one in answered if one.is_write), key=lambda one: one.started_s):
            if earlier := holders.get(one.result):
                findings.violation("number-twice", f"{key} gave the number {one.result} twice.", earlier, one)
                findings.lose(earlier, one)
            holders[one.result] = one
        _check_order(answered, findings)
        _check_gaps(calls, holders, findings)
        if (final := final_read(calls)) is None:
            findings.doubt(f"{key} could not be read at the end.")
            continue
        for number, one in holders.items():
            if number > final.result and one.ended_s < final.started_s:
                findings.lose(one, final)


def _check_order(answered: Sequence[Operation], findings: Findings) -> None:
    highest: Operation | None = None
    acknowledged = 0
    for one, ended in findings.in_time(sweep(answered)):
        for other in ended:
            if highest is None or other.result > highest.result:
                highest = other
            if other.is_write:
                acknowledged = max(acknowledged, other.result)
        before = one.result - 1 if one.is_write else one.result
        if before < 0:
            findings.violation("went-back", f"{one.key} fell below zero.", one)
        elif one.action == "peek":
            findings.eventual_read(is_stale=before < acknowledged)
        elif highest and before < highest.result:
            message = f"{one.key} went back from {highest.result} to {before}."
            findings.violation("went-back", message, highest, one)


def _check_gaps(calls: Sequence[Operation], holders: dict[int, Operation], findings: Findings) -> None:
    """Each number that no client was given needs an indeterminate increment that had begun by then."""
    numbers = sorted(holders)
    starts_s = sorted(one.started_s for one in calls if one.outcome is Outcome.INDETERMINATE)
    for one in findings.in_time(sorted((one for one in calls if one.is_ok), key=lambda one: one.result)):
        given, possible = bisect_right(numbers, one.result), bisect_right(starts_s, one.ended_s)
        if one.result > given + possible:
            below = [holders[number] for number in numbers[:given] if number < one.result]
            message = (
                f"{one.key} reached {one.result}, but only {given} acknowledged and {possible} indeterminate "
                "increments can have counted."
            )
            findings.violation("counted-too-much", message, *below[-1:], one)
            return
