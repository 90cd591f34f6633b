"""The history of `checkers.queues`, from a FIFO queue.

A send's key is its group, which has one producer. That repeats a send until it is acknowledged, and sometimes
afterwards. So a group's numbers must arrive in rising order. A delete's result lists those it was refused.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from console.lab.checkers.queues import RECEIVE, RECEIVE_AND_DIE, check_queue
from console.lab.checkers.result import Findings
from console.lab.history import Operation, Outcome
from storeengine.queues.fifo.rows import WINDOW_MS


def check_fifo(operations: Sequence[Operation], findings: Findings, *, visibility_s: float) -> None:
    attempts: defaultdict[int, list[Operation]] = defaultdict(list)
    others = []
    for one in findings.in_time(operations):
        if one.action == "send":
            attempts[one.value[0]].append(one)
        elif one.action == "delete" and one.result:
            others.append(replace(one, value=[number for number in one.value if number not in one.result]))
        else:
            others.append(one)
    if any(calls[-1].ended_s - calls[0].started_s > WINDOW_MS / 1000 for calls in attempts.values()):
        findings.doubt("A send was repeated after the five minutes in which a queue drops repeats.")
        return
    sends = list(map(_as_one, attempts.values()))
    # A repeat that was stored shows here, as a message that is held twice or that comes back.
    check_queue([*sends, *others], findings, visibility_s=visibility_s)
    _check_order(others, _predecessors(sends), findings)
    repeats = sum(len(calls) - 1 for calls in attempts.values())
    findings.remark += f" Producers repeated {repeats:,} sends."


def _as_one(attempts: Sequence[Operation]) -> Operation:
    landing = [one for one in attempts if one.outcome is not Outcome.FAILED] or attempts
    return replace(next((one for one in landing if one.is_ok), landing[-1]), started_s=landing[0].started_s)


def _predecessors(sends: Sequence[Operation]) -> dict[int | str, tuple[int, Operation]]:
    """By message, the one before it in its group, and that one's send."""
    lines: defaultdict[str, list[tuple[int, Operation]]] = defaultdict(list)
    for send in sorted(sends, key=lambda one: one.value):
        lines[send.key] += [(number, send) for number in send.value]
    return {number: earlier for line in lines.values() for earlier, (number, _) in pairwise(line)}


def _check_order(
    operations: Sequence[Operation], before: Mapping[int | str, tuple[int, Operation]], findings: Findings
) -> None:
    """A message comes after its predecessor in one receive, or once somebody has asked to delete that."""
    asked_s: dict[int, float] = {}
    for one in operations:
        if one.action == "delete" and one.outcome is not Outcome.FAILED:
            asked_s |= {
                number: min(one.started_s, asked_s.get(number, one.started_s)) for number in one.value
            }
    for one in findings.in_time(operations):
        if one.action not in (RECEIVE, RECEIVE_AND_DIE) or not one.is_ok:
            continue
        for place, message in enumerate(one.result):
            if message not in before:
                continue
            earlier, send = before[message]
            if earlier not in one.result[:place] and not (
                earlier in asked_s and asked_s[earlier] <= one.ended_s
            ):
                text = f"Message {message} of {send.key} was handed out before {earlier} was deleted."
                findings.violation("out-of-order", text, send, one)
