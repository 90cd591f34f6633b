"""The queue's checker on histories that are known to be bad, and on their innocent neighbours."""

from dataclasses import replace
from functools import partial

import pytest

from console.lab.checkers.queues import check_queue
from console.lab.drills.statistics import summarize
from tests.support.histories import call, final, history, judged, proofs, saw

TIMEOUT = {"error": "Timeout"}
REFUSED = {"error": "ServiceUnavailable"}
EMPTY = final(0, "count")

check = partial(check_queue, visibility_s=3)


def send(*numbers, **more):
    return call("send", list(numbers), writes=len(numbers), **more)


def delete(*numbers, **more):
    return call("delete", list(numbers), writes=0, **more)


def got(*messages, **more):
    return saw(list(messages), "receive", **more)


def died(*messages, **more):
    return replace(got(*messages, **more), action="receive-and-die")


HELD_TWICE = [send(1), got(1, at=(5, 6)), got(1, at=(6, 7)), delete(1)]
CAME_BACK = [send(1), got(1), delete(1), got(1), delete(1)]
BAD = {
    "never delivered": ([send(1, 2), got(1), delete(1)], "lost-write", [0, 3]),
    "gone with its consumer": ([send(1), died(1)], "lost-write", [0, 1, 2]),
    "gone by a refused delete": ([send(1), got(1), delete(1, **REFUSED)], "lost-write", [0, 1, 3]),
    "never sent": ([send(1), got(1, 2), delete(1, 2)], "phantom", [1]),
    "refused": ([send(1, **REFUSED), got(1), delete(1)], "phantom", [0, 1]),
    "early": ([got(1), send(1), delete(1)], "phantom", [0, 1]),
    "garbled": ([send(1), got(1, "2 ?"), delete(1, "2 ?")], "garbled", [1]),
    "held twice": (HELD_TWICE, "held-twice", [1, 2]),
    "twice in one receive": ([send(1), got(1, 1), delete(1, 1)], "held-twice", [1]),
    "came back": (CAME_BACK, "came-back", [2, 3]),
}
GOOD = {
    "back after a death": [send(1), died(1), got(1), delete(1)],
    "a doubtful send lands": [send(1), send(2, **TIMEOUT), got(1, 2), delete(1, 2)],
    "a doubtful send does not": [send(1), send(2, **TIMEOUT), got(1), delete(1)],
    "a doubtful delete lands": [send(1), got(1), delete(1, **TIMEOUT)],
    "a doubtful delete does not": [send(1), got(1), delete(1, **TIMEOUT), got(1), delete(1)],
    "a slow answer": [send(1), got(1, at=(2, 6)), got(1, at=(6, 7)), delete(1)],
    "a late delete": [send(1), got(1), delete(1, at=(20, 22)), got(1, at=(21, 23))],
}


@pytest.mark.parametrize(("calls", "kind", "proof"), BAD.values(), ids=BAD)
def test_a_bad_history_fails_with_its_proof(calls, kind, proof):
    result = judged(check, *calls, EMPTY)
    assert (result.verdict, proofs(result)) == ("failed", {kind: proof})


@pytest.mark.parametrize("calls", GOOD.values(), ids=GOOD)
def test_an_innocent_history_passes(calls):
    assert judged(check, *calls, EMPTY).verdict == "passed"


def test_forced_duplicates_excuse_repeats_but_no_loss():
    lenient = partial(check, duplicates=True)
    assert judged(lenient, *HELD_TWICE, EMPTY).verdict == "passed"
    assert judged(lenient, *CAME_BACK, EMPTY).verdict == "passed"
    assert judged(lenient, send(1), died(1), EMPTY).verdict == "failed"


@pytest.mark.parametrize("end", [[], [final(1, "count")], [final(None, "count", **REFUSED)]])
def test_a_queue_that_was_not_emptied_proves_nothing(end):
    result = judged(check, send(1), *end)
    assert (result.verdict, result.lost) == ("unknown", ())


def test_messages_are_counted_and_not_calls():
    calls = [send(1, 2, 3, 4), send(5, 6, **TIMEOUT), got(2), delete(2), EMPTY]
    result = judged(check, *calls)
    assert result.reason == "Lost 3 of 4 acknowledged writes."
    assert [one.request for one in result.lost] == ["send [1]", "send [3]", "send [4]"]
    assert summarize(history(*calls)).acknowledged == 4
