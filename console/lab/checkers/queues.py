"""Messages are unique numbers. Actions: send and delete, whose values list them; receive and receive-and-die,
whose results do; and count, of all that the queue still has.

A message has arrived once a consumer asks to delete it. Having been handed to one that died is not enough.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from console.lab.checkers.result import Findings
from console.lab.checkers.timing import could_show, final_read
from console.lab.history import Operation, Outcome

RECEIVE, RECEIVE_AND_DIE = "receive", "receive-and-die"

# The store times a lease by another clock than the history's, and in whole milliseconds.
_CLOCK_SLACK_S = 0.05


def check_queue(
    operations: Sequence[Operation], findings: Findings, *, visibility_s: float, duplicates: bool = False
) -> None:
    """With `duplicates` a message may be stored twice, so that hiding or deleting one copy proves nothing."""
    sends = {number: one for one in operations if one.action == "send" for number in one.value}
    receives: dict[int | str, list[Operation]] = defaultdict(list)
    deletes: dict[int | str, list[Operation]] = defaultdict(list)
    for one in findings.in_time(operations):
        if one.action in (RECEIVE, RECEIVE_AND_DIE) and one.is_ok:
            for message in one.result:
                receives[message].append(one)
        elif one.action == "delete" and one.outcome is not Outcome.FAILED:
            for message in one.value:
                deletes[message].append(one)
    for message, calls in findings.in_time(receives.items()):
        _check_origin(message, calls[0], sends, findings)
        if not duplicates:
            _check_hidden(message, calls, visibility_s, findings)
            _check_stays_away(message, calls, deletes.get(message, ()), findings)

    count = final_read([one for one in operations if one.action == "count"])
    if count is None or count.result:
        findings.doubt("The queue could not be emptied at the end.")
        return
    for number, send in findings.in_time(sends.items()):
        if send.is_ok and number not in deletes:
            findings.lose(replace(send, value=[number], writes=1), *receives.get(number, [])[-1:], count)
    dropped = sum(any(one.action == RECEIVE_AND_DIE for one in calls) for calls in receives.values())
    repeated = sum(len(calls) > 1 for calls in receives.values())
    findings.remark = f"Consumers died holding {dropped:,} messages, and {repeated:,} came more than once."


def _check_origin(
    message: int | str, receive: Operation, sends: Mapping[int, Operation], findings: Findings
) -> None:
    if isinstance(message, str):
        findings.violation("garbled", f"A receive got the body “{message}”, which nobody wrote.", receive)
    elif not could_show(receive, send := sends.get(message)):
        text = f"A receive got message {message}, which was refused or had not been sent."
        findings.violation("phantom", text, receive, *filter(None, [send]))


def _check_hidden(
    message: int | str, receives: Sequence[Operation], visibility_s: float, findings: Findings
) -> None:
    """A lease begins at some moment of its call, so both calls must lie within one timeout."""
    for one, other in pairwise(receives):
        span_s = max(one.ended_s, other.ended_s) - min(one.started_s, other.started_s)
        if span_s < visibility_s - _CLOCK_SLACK_S:
            text = f"Message {message} was handed out twice within its {visibility_s:g} s of hiding."
            findings.violation("held-twice", text, one, other)


def _check_stays_away(
    message: int | str, receives: Sequence[Operation], deletes: Sequence[Operation], findings: Findings
) -> None:
    last = max(receives, key=lambda one: one.started_s)
    if delete := next((one for one in deletes if one.is_ok and one.ended_s < last.started_s), None):
        findings.violation("came-back", f"Message {message} was received after its delete.", delete, last)
