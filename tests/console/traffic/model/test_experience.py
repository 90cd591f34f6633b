"""What an application met, from steps made by hand."""

from itertools import count

import pytest

from console.traffic.model import experience
from console.traffic.model.experience import Experience, in_order
from console.traffic.model.patterns import Part, Pattern
from console.traffic.model.steps import Step, Stretch
from console.traffic.model.touches import ABSENT, Touch

PATTERN = Pattern("UpdateItem", (Part("update", "counters"),))
PATTERNS = {
    "p": PATTERN,
    "other": Pattern("PutItem", PATTERN.parts),
    "poll": Pattern("ReceiveMessage", PATTERN.parts),
}
LOST_REPLY = {"error": "InternalServerError", "is_unserved": True, "faults": ["error-after-write"]}
REFUSED = {"error": "ServiceUnavailable", "is_unserved": True}
_ids = count()


def step(at, call, *touches, seconds=0.01, pattern="p", **more):
    return Step(str(next(_ids)), at, pattern, call, seconds=seconds, touches=list(touches), **more)


def add(at, call, before, after, **more):
    return step(at, call, Touch("k", True, str(before), str(after), would_repeat=True), **more)


def unknown(at, call):
    return step(at, call, Touch("k", True, is_unknown=True), error="InternalServerError", is_unserved=True)


def read(at, saw, **more):
    return step(at, f"read at {at}", Touch("k", before=str(saw)), **more)


def put(at, call, before, after, **more):
    return step(at, call, Touch("k", True, before, after), **more)


def experience_of(*steps, is_complete=True):
    whole = Stretch(is_complete=is_complete)
    seen = Experience(whole)
    for one in in_order([Stretch(PATTERNS, [one]) for one in steps], whole):
        seen.note(one)
    return seen


def met(*steps, is_complete=True, cut_at=None):
    return experience_of(*steps, is_complete=is_complete).by_pattern(cut_at)[PATTERN]


def twice(*steps, **more):
    found = met(*steps, **more)
    return found.landed_twice, found.changed_twice, found.maybe_changed_twice


def test_a_retry_of_a_write_that_landed_is_harmless_only_if_it_changes_nothing():
    first = add(1, "a", 0, 1, **LOST_REPLY)
    assert twice(first, add(2, "a", 1, 2)) == (1, 1, 0)
    assert twice(first, step(2, "a", Touch("k", True))) == (1, 0, 0)
    assert twice(first, step(2, "a", Touch("k", True), error="ConditionalCheckFailedException")) == (0, 0, 0)
    assert twice(first, add(2, "another call", 1, 2)) == (0, 0, 0)
    # The client gave up waiting for an answer that was on its way.
    assert twice(add(2, "a", 0, 1), add(3, "a", 1, 2, seconds=2)) == (1, 1, 0)


@pytest.mark.parametrize(("racer", "changed"), [("p", 0), ("other", 1)])
def test_a_retried_put_does_harm_only_if_it_undoes_another_patterns_write(racer, changed):
    seed = put(0, "seed", ABSENT, "old", pattern="other")
    first = put(1, "a", "old", "A", **LOST_REPLY)
    assert twice(seed, first, put(2, "b", "A", "B", pattern=racer), put(3, "a", "B", "A")) == (1, changed, 0)


@pytest.mark.parametrize(
    ("steps", "longest_s"),
    [
        # Each second has an error, and no call waits long.
        (
            [step(at + late, str(at), **({} if late else REFUSED)) for at in range(9) for late in (0, 0.1)],
            0.11,
        ),
        ([step(1, "a", **REFUSED), step(2, "b"), step(4, "a")], 3.01),
        ([step(at, str(at), **REFUSED) for at in range(6)], 5.01),
        ([step(1, "given up", **REFUSED), step(60, "b")], 0.01),
        (
            [step(20, "a", pattern="poll", seconds=19, **REFUSED), step(41, "a", pattern="poll", seconds=20)],
            1,
        ),
    ],
)
def test_a_wait_lasts_while_the_application_asks_in_vain(steps, longest_s):
    waits = experience_of(*steps).waits.values()
    assert max(ended - began for began, ended in waits) == pytest.approx(longest_s)


def test_equal_requests_without_an_id_may_be_two_calls():
    again = add(2, "a", 1, 2, is_call_guessed=True)
    assert twice(add(1, "a", 0, 1, is_call_guessed=True, **LOST_REPLY), again) == (0, 0, 1)
    assert twice(add(1, "a", 0, 1, is_call_guessed=True), again) == (0, 0, 0)


START = add(1, "first", 0, 1)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([START, unknown(2, "a"), add(3, "a", 2, 3)], (1, 1, 0)),
        ([START, unknown(2, "a"), add(3, "a", 1, 2)], (0, 0, 0)),
        # Another client found the gap, and the answers are out of order.
        ([START, unknown(2, "a"), add(3, "a", 3, 4), add(3.1, "b", 2, 3)], (1, 1, 0)),
        ([START, unknown(2, "a"), add(3, "a", 2, 3), add(3.1, "b", 1, 2)], (0, 0, 0)),
        # The gap may be that of a call which was given up.
        ([START, unknown(2, "a"), unknown(2, "b"), add(3, "a", 2, 3)], (0, 0, 1)),
        ([START, unknown(2, "a"), unknown(2, "b"), add(3, "b", 2, 3), add(4, "a", 3, 4)], (1, 1, 1)),
        # Nothing shows what the item was before.
        ([unknown(2, "a"), add(3, "a", 2, 3)], (0, 0, 1)),
        ([unknown(2, "a"), add(3, "a", ABSENT, 1)], (0, 0, 0)),
        # Somebody whom the trail does not show writes too.
        ([START, add(2, "b", 5, 6), unknown(3, "a"), add(4, "a", 6, 7)], (0, 0, 0)),
        ([START, unknown(2, "a"), add(3, "a", 2, 3), add(4, "b", 8, 9)], (0, 0, 1)),
    ],
)
def test_a_gap_in_an_items_chain_reveals_an_unseen_write(steps, expected):
    assert twice(*steps) == expected


def test_a_gap_proves_nothing_if_steps_are_missing():
    steps = START, unknown(2, "a"), add(3, "a", 2, 3)
    assert twice(*steps, is_complete=False) == (0, 0, 1)
    assert twice(*steps, cut_at=3.1)[1] == 0


def test_an_item_that_expired_is_no_gap():
    def made(at, call):
        return step(at, call, Touch("k", True, ABSENT, call, would_repeat=True, may_expire=True))

    assert twice(made(1, "first"), unknown(2, "a"), made(3, "a")) == (0, 0, 0)


def test_a_call_fails_only_if_no_attempt_was_served_and_none_can_follow():
    steps = [step(1, "a", **REFUSED), step(2, "b", **REFUSED), step(4, "a"), step(9, "c", **REFUSED)]
    found = met(*steps, step(5, "d", error="ConditionalCheckFailedException"))
    assert (found.calls, found.failed, found.longest_gap_s) == (4, 2, 3.01)
    assert met(*steps, cut_at=9.5).failed == 1
    assert met(*steps, is_complete=False).failed == 0
    assert met(*steps, step(9.2, "c", is_last_attempt=True, **REFUSED), cut_at=9.5).failed == 2


def test_an_entry_that_was_handed_back_must_be_sent_again():
    batch = step(1, "a", *(Touch(key, True, is_undone=True) for key in "xyz"))
    later = step(2, "b", Touch("x", True), Touch("y"))
    assert met(batch, later).never_resent == 2
    assert met(batch, later, cut_at=3).never_resent == 0
    assert met(batch, later, is_complete=False).never_resent == 0


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([START, read(2, 0)], 1),
        ([START, read(2, 1)], 0),
        ([START, read(2, 0, seconds=1.5)], 0),
        ([add(1, "a", 0, 1, **LOST_REPLY), read(2, 0)], 0),
        ([START, add(2, "back", 1, 0), read(3, 0)], 0),
        ([START, read(2, 0), add(3, "back", 1, 0, seconds=1.5)], 0),
        ([START, read(2, 0), add(3, "back", 1, 0)], 1),
        ([START, unknown(2, "a"), read(3, 0)], 0),
        ([START, read(2, 0, faults=["stale-read"])], 1),
    ],
)
def test_a_stale_read_missed_a_write_that_was_acknowledged_before_it_began(steps, expected):
    assert met(*steps).stale_reads == expected


def test_counts_outlast_what_is_forgotten(monkeypatch):
    monkeypatch.setattr(experience, "MAX_KEPT", 3)
    steps = [add(at, str(at // 2), at, at + 1, **({} if at % 2 else LOST_REPLY)) for at in range(40)]
    found = met(*steps)
    assert (found.calls, found.changed_twice, found.failed) == (20, 20, 0)
