"""Trials that showed a mistake, merged by their cause and put into words."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import reduce
from operator import and_, or_

from console.lab.shakes.model.baseline import NO_ITEM
from console.lab.shakes.model.fixes import fix_for
from console.lab.shakes.model.happenings import HAPPENINGS
from console.lab.shakes.model.judging import Judged
from console.lab.shakes.model.report import Finding, Mistake, Sighting
from console.lab.shakes.model.state import Ending, Shake

RUN = "{run}"
"""Stands for a run's name in the command that repeats it."""

_SHOWN_DIFFERENCES = 12
_MISTAKES: dict[str, Mistake] = {
    "redelivered": "redelivered",
    "order": "order",
    "unprocessed": "unprocessed",
    "page": "page",
    "stale": "stale",
    "late": "late",
    "error": "dropped",
}


def merged(trials: Sequence[Judged]) -> list[list[Judged]]:
    """Each list begins with a trial that was run again."""
    groups: dict[Hashable, list[Judged]] = {}
    found = [one for one in trials if one.state == "finding"]
    for one in sorted(found, key=lambda one: one.leader is not None):
        groups.setdefault(_shared_cause(one.leader or one), []).append(one)
    return list(groups.values())


def ids_of(group: Sequence[Judged]) -> list[str]:
    """They stay the same for as long as the pattern does, whichever of its trials came first."""
    return list(dict.fromkeys(f"{one.cause[0]}:{one.shot.operation}:{one.shot.aim}" for one in group))


def finding_of(shake: Shake, group: Sequence[Judged], repeat: str) -> Finding:
    first, ids = group[0], ids_of(group)
    run, mistake, spots = first.runs[0], _mistake(first), first.spots
    observed, ending = run.observed, run.ending or Ending(None, 0)
    differences = [one for one in run.differences if one.spot in spots]
    places = dict.fromkeys(
        (one.shot.aim, HAPPENINGS[one.shot.happening].column or one.shot.happening) for one in group
    )
    return Finding(
        id=next((one for one in ids if one in shake.accepted), ids[0]),
        mistake=mistake,
        symptom=first.symptom or "data",
        summary=_summary(shake, first, mistake),
        is_accepted=any(one in shake.accepted for one in ids),
        seen=[Sighting(*place) for place in places],
        operation=first.shot.operation,
        request=observed.request,
        caller=observed.caller,
        around=observed.around,
        differences=differences[:_SHOWN_DIFFERENCES],
        more_differences=len(differences[_SHOWN_DIFFERENCES:]),
        fix=fix_for(mistake, first.shot.operation, observed.agent, is_of_index=observed.is_of_index),
        runs=len(first.runs),
        run=str(first.shot),
        repeat=repeat.replace(RUN, str(first.shot), 1),
        output=ending.check_output if first.symptom in ("check", "half-done") else ending.output,
    )


def _shared_cause(leader: Judged) -> Hashable:
    """One `except` around several calls drops the same data, whichever of them fails."""
    if leader.symptom == "half-done":
        return leader.symptom, leader.runs[0].observed.last_deed
    if _mistake(leader) == "dropped" and leader.symptom == "data":
        return "dropped", leader.spots
    return leader.cause


def _mistake(judged: Judged) -> Mistake:
    observed, family = judged.runs[0].observed, HAPPENINGS[judged.shot.happening].family
    if judged.symptom == "half-done":
        return "half-done"
    if family != "resent":
        return _MISTAKES[family]
    if judged.shot.operation.startswith("SendMessage"):
        return "duplicate"
    return "twice" if observed.repeated or observed.was_reported else "own-write"


def _summary(shake: Shake, judged: Judged, mistake: Mistake) -> str:
    observed, happening = judged.runs[0].observed, HAPPENINGS[judged.shot.happening]
    subject, deeds = observed.subject, Counter(observed.deeds)
    # Some writes, such as heartbeats, are made more often in one clean run than in another.
    usual = [Counter(shake.runs[number].observed.deeds) for number in shake.controls]
    extra, missing = list(deeds - reduce(or_, usual)), list(reduce(and_, usual) - deeds)
    result = {
        "failed": "the command fails",
        "hung": "the command hangs",
        "check": "the check fails",
    }.get(judged.symptom or "", "the command leaves other data")
    if mistake == "half-done":
        done = f" after {observed.last_deed}" if observed.last_deed else ""
        return f"The command gives up at {subject}{done}, and leaves data that fails the check."
    if mistake == "twice" and (twice := observed.repeated or extra):
        return _capital(f"{twice[0]} was applied twice, as its reply was lost and it was sent again.")
    if mistake == "own-write":
        second = f"gets {observed.error} from its own write" if observed.error else "gets another answer"
        return f"{subject} lands but its reply is lost, so the retry {second}, and {result}."
    if mistake in ("duplicate", "redelivered") and extra and judged.symptom == "data":
        result = f"{extra[0]} is applied twice"
    if mistake == "duplicate":
        return f"A message from {subject} comes twice, and {result}."
    if mistake == "redelivered":
        return f"The trigger's batch with {subject} is delivered again, and {result}."
    if mistake == "dropped" and judged.symptom == "data":
        result = f"without {missing[0]}" if missing else _other_data(judged)
        return f"{subject} fails with {observed.error or 'an error'}, but the command succeeds, {result}."
    return f"{subject}: {happening.words}, and {result}."


def _other_data(judged: Judged) -> str:
    spots = judged.spots
    first = next(one for one in judged.runs[0].differences if one.spot in spots)
    if first.attribute:
        return f"with {first.shaken} instead of {first.clean} for `{first.attribute}` in {first.table}"
    if first.shaken == NO_ITEM:
        return f"without the item {first.item} in {first.table}"
    if first.clean == NO_ITEM:
        return f"with an extra item {first.item} in {first.table}"
    return f"with {first.shaken} instead of {first.clean} in {first.table}"


def _capital(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]
