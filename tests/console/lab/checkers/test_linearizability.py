"""The checkers that decide linearizability without a search, against one that tries every order."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from console.lab.checkers.counters import check_counters
from console.lab.checkers.linearizability import contradiction, written
from console.lab.checkers.result import judge
from console.lab.history import CONDITION_FAILED
from tests.support.histories import IMPOSSIBLE, call, has_an_order, history, saw, span

ERRORS = (None, None, None, None, "Timeout", "Timeout", "ServiceUnavailable")


def register(state, one):
    if one.action == "write":
        return one.value
    if one.action == "swap" and one.error != CONDITION_FAILED:
        return one.value["to"] if state == one.value["from"] else IMPOSSIBLE
    is_wrongly_refused = one.action == "swap" and state == one.value["from"]
    return state if state == one.result and not is_wrongly_refused else IMPOSSIBLE


def counter(state, one):
    return state + one.is_write if not one.is_ok or one.result == state + one.is_write else IMPOSSIBLE


def register_history(random, length, lies):
    """What a real register would answer, except that it sometimes finds another value."""
    calls, state = [], None
    for number in range(1, length + 1):
        found = random.choice((None, *range(1, min(length, 9) + 1))) if random.random() < lies else state
        action, error = random.choice(("write", "swap", "swap", "read", "peek")), random.choice(ERRORS)
        lands = error is None or (error == "Timeout" and random.random() < 0.5)
        at = span(random, number)
        if action == "write":
            calls.append(call(action, number, at=at, error=error))
        elif action == "swap":
            expected = found if random.random() < 0.7 else random.randrange(number) or None
            lands &= expected == found
            is_refused = error is None and (expected != found or random.random() < lies / 4)
            result, error = (found, CONDITION_FAILED) if is_refused else (None, error)
            calls.append(call(action, {"from": expected, "to": number}, result, at=at, error=error))
        else:
            calls.append(saw(found, action, at=at))
        if lands and calls[-1].is_write:
            state = number
    return history(*calls)


def counter_history(random, length):
    calls, state = [], 0
    for moment_s in range(length):
        if random.random() < 0.15:
            state = max(0, state + random.choice((-1, 1)))
        action, error = random.choice(("increment", "increment", "read", "peek")), random.choice(ERRORS)
        if action == "increment":
            state += error is None or (error == "Timeout" and random.random() < 0.5)
            calls.append(call(action, None, None if error else state, at=span(random, moment_s), error=error))
        else:
            calls.append(saw(state, action, at=span(random, moment_s)))
    return history(*calls)


def compare_registers(seeds):
    answers = Counter()
    for seed in seeds:
        random = Random(seed)
        operations = register_history(random, random.randint(2, 8), lies=0.3)
        found = contradiction(operations)
        assert (found is None) == has_an_order(operations, register, None), f"seed {seed}"
        if found:
            assert not has_an_order(found.proof, register, None), f"seed {seed}"
        answers[found and found.message.lstrip("0123456789")] += 1
    # Linearizable ones, and each of the six ways not to be.
    assert len(answers) == 7, answers
    assert len(seeds) / 4 < answers[None] < len(seeds) * 3 / 4


def compare_counters(seeds):
    rejected = 0
    for seed in seeds:
        random = Random(seed)
        operations = counter_history(random, random.randint(2, 8))
        is_rejected = bool(judge(check_counters, operations).violations)
        assert is_rejected != has_an_order(operations, counter, 0), f"seed {seed}"
        rejected += is_rejected
    assert len(seeds) / 10 < rejected < len(seeds) / 2


@pytest.mark.parametrize("compare", [compare_registers, compare_counters])
@pytest.mark.parametrize("seeds", [2000, pytest.param(100_000, marks=pytest.mark.exhaustive)])
def test_the_checker_agrees_with_brute_force(compare, seeds):
    compare(range(seeds))


def test_one_old_read_among_thousands_of_indeterminate_writes_has_a_short_proof():
    operations = register_history(Random(1), 20_000, lies=0)
    assert sum(one.error == "Timeout" for one in operations) > 3000
    assert contradiction(operations) is None

    old = next(one for one in operations if one.action == "write" and one.is_ok)
    read = next(one for one in operations[10_000:] if one.action == "read")
    operations[read.id] = replace(read, result=written(old))
    proof = contradiction(operations).proof
    assert {old.id, read.id} < {one.id for one in proof}
    assert len(proof) <= 5
