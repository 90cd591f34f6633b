"""Each key is a set that only grows. Actions: add, and read and peek, whose results list its members."""

from collections.abc import Iterable, Mapping, Sequence

from console.lab.checkers.result import Findings
from console.lab.checkers.timing import by_key, could_show, final_read, sweep
from console.lab.history import Operation


def check_sets(operations: Sequence[Operation], findings: Findings) -> None:
    for key, calls in findings.in_time(by_key(operations).items()):
        adds = {one.value: one for one in calls if one.is_write}
        if (final := final_read(calls)) is None:
            findings.doubt(f"{key} could not be read at the end.")
        acknowledged: set[int] = set()
        witnesses: dict[int, Operation] = {}
        for one, ended in findings.in_time(sweep([one for one in calls if one.is_ok])):
            for other in ended:
                if other.is_write:
                    acknowledged.add(other.value)
                    witnesses[other.value] = other
                else:
                    witnesses |= dict.fromkeys(other.result - witnesses.keys(), other)
            if one.is_write:
                continue
            check_members(one, one.result, adds, findings)
            if one.action == "peek":
                findings.eventual_read(is_stale=not acknowledged.issubset(one.result))
                continue
            for member in sorted(witnesses.keys() - one.result):
                if one is final and member in acknowledged:
                    findings.lose(witnesses[member], final)
                else:
                    message = f"A consistent read of {key} lacks {member}, which was there before it began."
                    findings.violation("missed-write", message, witnesses[member], one)


def check_members(
    read: Operation, members: Iterable[int], adds: Mapping[int, Operation], findings: Findings
) -> None:
    """Whatever a read shows comes from a write that may have landed by then."""
    for member in members:
        if not could_show(read, add := adds.get(member)):
            message = f"A read of {read.key} shows {member}, which was refused or had not been sent."
            findings.violation("phantom", message, read, *filter(None, [add]))
