"""What a shake makes of sends to a FIFO queue."""

import pytest

from console.lab.shakes.model.leavings import leavings_of
from console.lab.shakes.model.planning import plan
from console.traffic.model.parts import pattern_of
from console.traffic.model.steps import Stretch, step_of
from storeengine.traces import Trace


def trail_of(*calls):
    trail = Stretch()
    for number, (operation, members) in enumerate(calls):
        trace = Trace(b"%d" % number, operation, {b"amz-sdk-invocation-id": b"%d" % number}, True, **members)
        trail.patterns[operation] = pattern_of(trace)[0]
        trail.steps.append(step_of(trace, number, operation, keeps_values=True))
    return trail


def send(queue, **members):
    return "SendMessage", {"request": {"QueueUrl": queue, "MessageBody": "m"}, "reply": {}, **members}


@pytest.mark.parametrize(("queue", "is_shuffled"), [("jobs", True), ("jobs.fifo", False)])
def test_only_a_standard_queues_messages_are_doubled_and_reordered(queue, is_shuffled):
    reply = {"Messages": [{"ReceiptHandle": "r", "Body": "m"}]}
    trail = trail_of(
        send(queue), send(queue), ("ReceiveMessage", {"request": {"QueueUrl": queue}, "reply": reply})
    )
    happenings = {shot.happening for trial in plan([trail])[1] for shot in trial.shots}
    mishaps = {"duplicate", "reorder", "late-message"}
    assert "lost-reply" in happenings
    assert happenings & mishaps == (mishaps if is_shuffled else set())


@pytest.mark.parametrize(("repeats", "left"), [((0,), 1), ((), 2)])
def test_a_send_that_the_queue_dropped_as_a_repeat_leaves_no_message(repeats, left):
    trail = trail_of(send("jobs.fifo"), send("jobs.fifo", repeats=repeats))
    assert leavings_of(trail).messages == [("jobs.fifo", "m")] * left
