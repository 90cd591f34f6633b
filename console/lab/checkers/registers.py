"""Each key is a linearizable register. Actions: write, swap ({"from", "to"}), read and peek."""

from collections.abc import Sequence

from console.lab.checkers.linearizability import contradiction, written
from console.lab.checkers.result import Findings
from console.lab.checkers.timing import Overwrites, by_key, final_read
from console.lab.history import Operation


def check_registers(operations: Sequence[Operation], findings: Findings) -> None:
    for key, calls in findings.in_time(by_key(operations).items()):
        if found := contradiction(calls):
            findings.violation(
                "not-linearizable", f"{key} is not linearizable. {found.message}", *found.proof
            )
        overwrites = Overwrites(calls, written)
        for one in findings.in_time(calls):
            if one.action == "peek" and one.is_ok:
                findings.eventual_read(is_stale=overwrites.is_stale(one, one.result))
        if (final := final_read(calls)) is None:
            findings.doubt(f"{key} could not be read at the end.")
            continue
        survivor = [one for one in calls if one.is_write and written(one) == final.result]
        for write in overwrites.missed(final, final.result):
            findings.lose(write, *survivor, final)
