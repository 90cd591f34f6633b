"""What a run's trail says of its faults, and of how the program met them."""

from collections import Counter
from collections.abc import Mapping

from msgspec import Struct

from console.lab.shakes.model.leases import still_held, unreleased
from console.lab.shakes.model.leavings import unsettled
from console.lab.shakes.model.naming import deed_of, key_in_words, pattern_in_words, subject_of
from console.traffic.model.steps import Step, Stretch, calls_in
from console.traffic.recordings.files.wording import printable

_BEFORE, _AFTER = 3, 5
_MAX_KEYS = 3
_MAX_DEEDS = 200
_ERRORS = {"throttle", "error", "error-after-write", "conflict"}
_WITH_ERRORS_IN_REPLY = ("BatchExecuteStatement", "SendMessageBatch", "DeleteMessageBatch")
_FAULTS = {
    "error-after-write": "landed, and was answered with a 500",
    "stale-read": "answered as before the last write",
    "late-replication": "reached the other Regions late",
    "duplicate": "delivered twice",
    "redeliver": "its trigger's batch was delivered again",
    "reorder": "delivered out of order",
}


class Shown(Struct):
    """A request, in words."""

    pattern: str
    keys: list[str]
    outcome: str
    is_hit: bool
    is_retry: bool
    caller: str
    """The line that made it, if the runner knows."""


class Observed(Struct):
    requests: int = 0
    is_complete: bool = True
    writes: int = 0
    unsettled: int = 0
    deeds: dict[str, int] = {}
    """How often each kind of write changed an item."""
    met_late_index: bool = False
    """By itself, as on a busy machine, and not through a fault."""
    last_deed: str = ""
    """The last before the fault."""
    hits: int = 0
    was_reported: bool = False
    """Whether an injected error reached the program."""
    holds_lease: bool = False
    """Whether it kept the program from releasing one."""
    subject: str = ""
    """This and the rest are about the first call that was hit."""
    is_of_index: bool = False
    request: str = ""
    agent: str = ""
    caller: str = ""
    error: str = ""
    """That of its last attempt."""
    repeated: list[str] = []
    """The deeds of a retry whose first attempt had landed."""
    around: list[Shown] = []


def observe(trail: Stretch, callers: Mapping[str, str]) -> Observed:
    """`callers` are by the SDK's invocation id."""
    steps = trail.steps

    def deeds_of(step: Step) -> list[str]:
        return [deed_of(trail.patterns[step.pattern], change) for change in step.changes]

    deeds = Counter(deed for step in steps for deed in deeds_of(step))
    observed = Observed(
        len(steps), trail.is_complete, deeds.total(), unsettled(steps), dict(deeds.most_common(_MAX_DEEDS))
    )
    observed.met_late_index = any(step.is_unfed and not step.faults for step in steps)
    hit_calls = [attempts for attempts in calls_in(steps) if any(step.faults for step in attempts)]
    if not hit_calls:
        return observed
    observed.hits = len(hit_calls)
    observed.was_reported = any(_tells_of_fault(trail, attempts[-1]) for attempts in hit_calls)
    observed.holds_lease = bool(unreleased(trail) or still_held(trail))
    attempts = hit_calls[0]
    first = next(step for step in attempts if step.faults)
    place = next(place for place, step in enumerate(steps) if step is first)
    observed.subject = subject_of(trail.patterns[first.pattern])
    observed.is_of_index = any(part.index for part in trail.patterns[first.pattern].parts)
    observed.request, observed.agent = first.request, first.agent
    observed.caller, observed.error = printable(callers.get(first.call, "")), attempts[-1].error
    observed.last_deed = next((deeds_of(step)[-1] for step in reversed(steps[:place]) if step.changes), "")
    if first.changes:
        observed.repeated = [deed for step in attempts if step is not first for deed in deeds_of(step)]
    retries = {step.id for step in attempts[1:]}
    observed.around = [
        Shown(
            pattern_in_words(trail.patterns[step.pattern]),
            [key_in_words(key) for _, key in step.keys[:_MAX_KEYS]] + ["…"] * (len(step.keys) > _MAX_KEYS),
            _outcome(step) + f" (in {step.region})" * bool(step.region),
            bool(step.faults),
            step.id in retries,
            printable(callers.get(step.call, "")),
        )
        for step in steps[max(place - _BEFORE, 0) : place + 1 + _AFTER]
    ]
    return observed


def _tells_of_fault(trail: Stretch, last: Step) -> bool:
    if last.error:
        return not _ERRORS.isdisjoint(last.faults)
    return (
        bool(last.faults and last.reasons) and trail.patterns[last.pattern].operation in _WITH_ERRORS_IN_REPLY
    )


def _outcome(step: Step) -> str:
    said = [_FAULTS[kind] for kind in step.faults if kind in _FAULTS]
    if step.error and "error-after-write" not in step.faults:
        reasons = ", ".join(sorted(set(filter(None, step.reasons))))
        said.append(f"{step.error} ({reasons})" if reasons else step.error)
    elif step.reasons:
        said.append(f"{len(step.reasons)} of {step.entries} not processed")
    if step.returned is not None:
        said.append(f"returned {step.returned}" + " and a cursor" * step.has_more)
    if step.changes:
        said.append(f"changed {len(step.changes)} item{'s' * (len(step.changes) > 1)}")
    return "; ".join(said) or "done"
