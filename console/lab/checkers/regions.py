"""Each key is a set that only grows, in two Regions. An add is lost if the last set lacks its member.

The final reads of a key are its set in each Region, and then the members whose adds are listed as lost.
"""

from collections import Counter
from collections.abc import Sequence

from console.lab.checkers.result import Findings
from console.lab.checkers.sets import check_members
from console.lab.checkers.timing import by_key, sweep
from console.lab.history import Operation

_FINAL_READS = 3


def check_regions(operations: Sequence[Operation], findings: Findings) -> None:
    discarded = 0
    for key, calls in findings.in_time(by_key(operations).items()):
        adds = {one.value: one for one in calls if one.is_write}
        acknowledged: set[int] = set()
        for one, ended in findings.in_time(sweep([one for one in calls if one.is_ok])):
            acknowledged.update(other.value for other in ended if other.is_write)
            if not one.is_write:
                check_members(one, one.result, adds, findings)
                if not one.is_final:
                    findings.eventual_read(is_stale=not acknowledged.issubset(one.result))
        finals = [one for one in calls if one.is_final and one.is_ok][-_FINAL_READS:]
        if len(finals) < _FINAL_READS:
            findings.doubt(f"{key} could not be read at the end.")
            continue
        first, second, listing = finals
        if first.result != second.result:
            findings.violation("diverged", f"The Regions hold different sets for {key}.", first, second)
            continue
        kept, listed = set(first.result), Counter(listing.result)
        for member in sorted(acknowledged - kept - listed.keys()):
            findings.lose(adds[member], first, listing)
        for member, times in listed.items():
            if member in kept or times > 1:
                how = "though the set has it" if member in kept else f"{times} times"
                message = f"The add of {member} to {key} is listed as lost, {how}."
                findings.violation("wrongly-listed", message, first, listing)
        discarded += len(acknowledged - kept)
    findings.remark = f"The Regions agree, and list the {discarded:,} writes that lost, and no other."
