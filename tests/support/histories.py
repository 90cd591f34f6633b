"""Histories written by hand, random ones, and a judge of them that tries every order."""

from dataclasses import replace

from console.lab.checkers.result import judge
from console.lab.history import CONDITION_FAILED, Operation, Outcome

_READS = ("read", "peek", "audit", "statement", "compare", "receive", "count")
_OUTCOMES = {None: Outcome.OK, "Timeout": Outcome.INDETERMINATE}

IMPOSSIBLE = object()


def call(action, value=None, result=None, *, at=None, error=None, key="k", client=0, **more):
    """An operation for `history`. `at` is (start, end); the error "Timeout" makes it indeterminate."""
    started_s, ended_s = at or (None, None)
    return Operation(
        id=0,
        client=client,
        action=action,
        key=key,
        is_write=action not in _READS,
        started_s=started_s,
        ended_s=ended_s,
        outcome=_OUTCOMES.get(error, Outcome.FAILED),
        value=value,
        result=result,
        error=error,
        **more,
    )


def saw(result, action="read", **more):
    return call(action, result=result, **more)


def final(result, action="read", **more):
    return saw(result, action, is_final=True, **more)


def history(*calls):
    """A call without times runs alone, from ten times its place in the list, for a second."""
    timed = (
        replace(one, started_s=10 * place, ended_s=10 * place + 1) if one.started_s is None else one
        for place, one in enumerate(calls)
    )
    return [replace(one, id=place) for place, one in enumerate(timed)]


def judged(checker, *calls):
    return judge(checker, history(*calls), min_acknowledged=1)


def proofs(result):
    """Each kind of violation, with the places of the operations in its first proof."""
    return {one.kind: [step.id for step in one.proof] for one in reversed(result.violations)}


def span(random, moment_s):
    """Whole seconds around a moment, so that ties are common."""
    return moment_s - random.choice((0, 0, 1, 3)), moment_s + random.choice((0, 0, 1, 3))


def has_an_order(operations, apply, state):
    """Whether some order that respects real time gives every answer. `apply` gives the next state."""

    def precedes(one, other):
        return other.action != "peek" and one.latest_effect_s < other.started_s

    def search(rest, state):
        if all(one.outcome is Outcome.INDETERMINATE for one in rest):
            return True
        return any(
            not any(precedes(other, one) for other in rest)
            and (after := apply(state, one)) is not IMPOSSIBLE
            and search([other for other in rest if other is not one], after)
            for one in rest
        )

    possible = [
        one for one in operations if one.outcome is not Outcome.FAILED or one.error == CONDITION_FAILED
    ]
    return search(possible, state)
