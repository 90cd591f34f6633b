"""Each key is a set in a leaderless table, where any read may be stale until the replicas have settled.

Actions: add or put, remove (its result says whether it saw the member), and peek, which lists the members.
"""

from collections.abc import Sequence

from console.lab.checkers.result import Findings
from console.lab.checkers.sets import check_members
from console.lab.checkers.timing import by_key, sweep
from console.lab.history import Operation, Outcome

SETTLE_S = 5
"""For how long final reads must go on being wrong. Longer than a node accepts a late write."""


class _Set:
    def __init__(self, calls: Sequence[Operation]) -> None:
        self.adds = {one.value: one for one in calls if one.is_write and one.action != "remove"}
        removes = [one for one in calls if one.action == "remove"]
        # A remove that did not see its member removes nothing.
        self.removed = {one.value: one for one in reversed(removes) if one.is_ok and one.result}
        possible = (one for one in removes if one.outcome is Outcome.INDETERMINATE or one.result)
        self.at_risk_s = {
            one.value: one.started_s for one in sorted(possible, key=lambda one: -one.started_s)
        }

    def may_lack(self, member: int, moment_s: float) -> bool:
        return member in self.at_risk_s and self.at_risk_s[member] <= moment_s


def check_convergence(
    operations: Sequence[Operation], findings: Findings, *, zones: int = 1, removals_last: bool = True
) -> None:
    """Every key needs final reads from `zones` places. Under `union`, removals do not last."""
    for key, calls in findings.in_time(by_key(operations).items()):
        members = _Set(calls)
        _check_reads(calls, members, findings)
        finals = [one for one in calls if one.is_final and one.is_ok]
        latest = list({one.zone: one for one in finals}.values())
        if len(latest) < zones:
            findings.doubt(f"{key} could not be read at the end.")
            continue
        views = [set(one.result) for one in latest]
        somewhere, everywhere = set.union(*views), set.intersection(*views)
        lost = [
            add
            for member, add in members.adds.items()
            if add.is_ok and member not in somewhere and member not in members.at_risk_s
        ]
        if removals_last:
            lost += (remove for member, remove in members.removed.items() if member in everywhere)
        if not lost and somewhere == everywhere:
            continue
        if min(one.started_s for one in latest) - finals[0].started_s < SETTLE_S:
            findings.doubt(f"{key} had not settled when the final reads ended.")
            continue
        for write in lost:
            findings.lose(write, latest[0])
        if other := next((one for one in latest if set(one.result) != views[0]), None):
            message = f"Zones {latest[0].zone} and {other.zone} still disagree on {key} after healing."
            findings.violation("diverged", message, latest[0], other)


def _check_reads(calls: Sequence[Operation], members: _Set, findings: Findings) -> None:
    present: set[int] = set()
    gone: set[int] = set()
    for one, ended in findings.in_time(sweep([one for one in calls if one.is_ok])):
        for other in ended:
            if other.action == "remove" and other.result:
                gone.add(other.value)
            elif other.is_write and other.action != "remove":
                present.add(other.value)
        if one.is_write:
            continue
        check_members(one, one.result, members.adds, findings)
        if not one.is_final:
            present = {member for member in present if not members.may_lack(member, one.started_s)}
            missing = (not members.may_lack(member, one.ended_s) for member in present - set(one.result))
            findings.eventual_read(is_stale=any(missing) or not gone.isdisjoint(one.result))
