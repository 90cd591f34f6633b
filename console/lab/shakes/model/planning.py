"""From the trails of clean runs to the runs that are worth making."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from msgspec import Struct

from console.lab.shakes.model.happenings import HAPPENINGS, LASTING, ONCE, Shot
from console.lab.shakes.model.naming import pattern_in_words
from console.traffic.model.aims import aims_of
from console.traffic.model.patterns import BATCHES, WRITES, Pattern
from console.traffic.model.steps import Step, Stretch, calls_in
from storeengine.queues.definitions import is_fifo
from storeengine.wire.fault_rules import ITEM_OPERATIONS, operations_for
from storeengine.wire.sqs import injection as sqs

MAX_CALLS = 4
"""How many calls of one pattern a happening is tried on."""

_MAX_VARIANTS = 30
"""Patterns that differ only in their details are one, if there are more. Those are values, then."""
_ONCE_TOGETHER = 5
_STALE_S = 10
"""DynamoDB's copies mostly agree within a second, so a program may count on a write that is far older."""
_TRANSACTIONS = ("TransactWriteItems", "TransactGetItems", "ExecuteTransaction")
_FIRST_CALL_FIRST = ("duplicate", "reorder", "late-message")
_ONE_CALL = ("error", "redeliver", "reorder", "late-message", "unprocessed-again", *ONCE)


class Target(Struct):
    aim: str
    operation: str
    words: str
    calls: int


class Trial(Struct):
    shots: list[Shot]
    """Only happenings that an SDK hides share a trial."""
    is_extra: bool = False
    """It is for a further call of its pattern, and is made only if there is time to spare."""


@dataclass(frozen=True, slots=True)
class _Call:
    pattern: Pattern
    step: Step
    setting: Hashable
    """Calls that take different paths through a program mostly differ in this."""
    follows_write: bool
    is_consumed: bool
    is_followed: bool
    """Whether a trigger reads what it wrote."""
    is_met_abroad: bool
    """Whether a later call in another Region may find, or write over, what it wrote to a global table."""


def plan(clean: Sequence[Stretch], spared: Container[str] = ()) -> tuple[list[Target], list[Trial]]:
    """The trials are in the order in which to make them."""
    runs = [_calls_by_aim(trail) for trail in clean]
    targets: list[Target] = []
    ranked: list[tuple[tuple[int, ...], Trial]] = []
    once: defaultdict[str, list[Shot]] = defaultdict(list)
    for aim in _steady_aims(clean[0], runs):
        calls = runs[0][aim][: min(len(run[aim]) for run in runs)]
        numbers = [number for number, call in enumerate(calls) if call.step.call not in spared]
        if not numbers:
            continue
        pattern = calls[0].pattern
        is_exact = aim in aims_of(pattern)[:2]
        targets.append(
            Target(aim, pattern.operation, pattern_in_words(pattern, is_exact=is_exact), len(calls))
        )
        is_setup = pattern.operation not in {*ITEM_OPERATIONS, *sqs.WRITES, *sqs.RECEIVES}
        for rank, happening in enumerate(HAPPENINGS):
            for place, call in enumerate(_chosen(happening, calls, numbers[:1] if is_setup else numbers)):
                shot = Shot(happening, pattern.operation, aim, call)
                is_extra = place > 0 or happening == "late-message"
                if happening in ONCE:
                    once[happening].append(shot)
                else:
                    ranked.append(((is_extra, is_setup, place, rank), Trial([shot], is_extra)))
    for shots in once.values():
        for start in range(0, len(shots), _ONCE_TOGETHER):
            ranked.append(((0, 2), Trial(shots[start : start + _ONCE_TOGETHER])))
    return targets, [trial for _, trial in sorted(ranked, key=lambda pair: pair[0])]


def irregular(clean: Sequence[Stretch]) -> list[str]:
    """The patterns, in words, that no fault can be aimed at because only some of the runs have them."""
    runs = [{aim for pattern in trail.patterns.values() for aim in aims_of(pattern)} for trail in clean]
    steady = set.intersection(*runs)
    patterns = (pattern for trail in clean for pattern in trail.patterns.values())
    return sorted({pattern_in_words(one) for one in patterns if steady.isdisjoint(aims_of(one))})


def _calls_by_aim(trail: Stretch) -> dict[str, list[_Call]]:
    steps = [attempts[-1] for attempts in calls_in(trail.steps)]
    patterns = [trail.patterns[step.pattern] for step in steps]
    consumed = {
        pattern.parts[0].queue for pattern, step in zip(patterns, steps, strict=True) if step.received
    }
    neighbours = [None, *(aims_of(pattern)[1] for pattern in patterns), None]
    written_at: dict[str, float] = {}
    met_abroad = _met_abroad(patterns, steps)
    calls: defaultdict[str, list[_Call]] = defaultdict(list)
    for place, (pattern, step) in enumerate(zip(patterns, steps, strict=True)):
        is_by_key = all(part.action == "get" for part in pattern.parts)
        read = [_item(*key) for key in step.keys] if is_by_key else pattern.tables
        setting = neighbours[place], neighbours[place + 2], step.error, step.returned == 0
        is_consumed = pattern.parts[0].queue in consumed
        follows_write = any(
            step.began_at - written_at[name] < _STALE_S for name in read if name in written_at
        )
        is_followed = any(change.table in trail.followed_tables for change in step.changes) or (
            bool(step.sent) and pattern.parts[0].queue in trail.followed_queues
        )
        call = _Call(pattern, step, setting, follows_write, is_consumed, is_followed, place in met_abroad)
        # A request that was refused before it met its table meets no fault either.
        is_reached = pattern.operation not in ITEM_OPERATIONS or pattern.parts[0].action != "call"
        if is_reached and pattern.operation in operations_for("error"):
            for aim in dict.fromkeys(aims_of(pattern)):
                calls[aim].append(call)
        for change in step.changes:
            written_at |= dict.fromkeys((change.table, _item(change.table, change.key)), step.at)
    return calls


def _met_abroad(patterns: Sequence[Pattern], steps: Sequence[Step]) -> set[int]:
    # By item or table, the Regions in which it is yet to be used.
    later: defaultdict[str, set[str]] = defaultdict(set)
    met = set()
    for place, step in reversed(list(enumerate(steps))):
        names = (name for one in step.descents for name in (one.table, _item(one.table, one.key)))
        if any(later[name] - {step.region} for name in names):
            met.add(place)
        paged = (part.table for part in patterns[place].parts if part.action in ("query", "scan"))
        for name in (*paged, *(_item(*key) for key in step.keys)):
            later[name].add(step.region)
    return met


def _item(table: str, key: dict[str, object] | dict[str, dict[str, object]]) -> str:
    return repr((table, sorted(key.items())))


def _steady_aims(first: Stretch, runs: Sequence[dict[str, list[_Call]]]) -> Iterator[str]:
    """For each pattern, the most exact aim that finds it in every run."""
    seen: set[str] = set()
    variants: defaultdict[str, set[str]] = defaultdict(set)
    for pattern in first.patterns.values():
        variants[aims_of(pattern)[2]].add(aims_of(pattern)[1])
    for digest in dict.fromkeys(step.pattern for step in first.steps):
        aims = aims_of(first.patterns[digest])
        if len(variants[aims[2]]) > _MAX_VARIANTS:
            aims = aims[2:]
        aim = next((aim for aim in aims if all(aim in run for run in runs)), None)
        if aim is not None and aim not in seen:
            seen.add(aim)
            yield aim


def _chosen(happening: str, calls: Sequence[_Call], numbers: Sequence[int]) -> list[int]:
    """The last comes first, as what befalls an earlier write may be overwritten. Then one of each setting."""
    fitting = [number for number in numbers if _can_befall(happening, calls[number])]
    if HAPPENINGS[happening].family == "error":
        fitting = [number for number in fitting if calls[number].step.changes] or fitting
    if happening == "reorder" and sum(len(calls[number].step.sent) for number in fitting) < 2:
        return []
    if HAPPENINGS[happening].family in ("page", "unprocessed"):
        fitting.sort(key=lambda number: (calls[number].step.entries, -number))
    if happening not in _FIRST_CALL_FIRST and not (fitting and calls[fitting[0]].step.sent):
        fitting.reverse()
    from_both_ends = (one for pair in zip_longest(fitting, reversed(fitting)) for one in pair)
    by_setting: dict[Hashable, int] = {}
    for number in from_both_ends:
        by_setting.setdefault(calls[number].setting, number)
    chosen = list(dict.fromkeys([*fitting[:1], *fitting[-1:], *by_setting.values(), *fitting]))
    return chosen[: 1 if happening in _ONE_CALL else MAX_CALLS]


def _can_befall(happening: str, call: _Call) -> bool:
    step, operation, first = call.step, call.pattern.operation, call.pattern.parts[0]
    is_page = first.action in ("query", "scan") and not step.error
    is_sifted = first.action == "scan" or bool(first.filter)
    match happening:
        case "lost-reply":
            return bool(step.changes or step.sent)
        case "duplicate" | "reorder" | "late-message":
            return bool(step.sent) and call.is_consumed and not is_fifo(first.queue)
        case "redeliver":
            return call.is_followed
        case "unprocessed":
            return operation in {*BATCHES, *sqs.BATCHES} and step.entries > 1
        case "unprocessed-again":
            return operation in {*BATCHES, *sqs.BATCHES} and step.entries > 2
        case "short-page":
            return is_page and (step.entries > 1 or (step.entries == 1 and not step.has_more))
        case "empty-page":
            return is_page and step.entries > 0 and is_sifted
        case "empty-second-page":
            return is_page and not is_sifted and (step.entries > 1 or step.has_more)
        case "stale-read":
            reads = (part for part in call.pattern.parts if part.action in ("get", "query", "scan"))
            is_eventual = operation not in _TRANSACTIONS and any(not part.consistent for part in reads)
            return is_eventual and call.follows_write
        case "late-replication":
            return call.is_met_abroad
        case "conflict":
            return operation in _TRANSACTIONS or (first.action in WRITES and operation not in BATCHES)
        case "throttle-once":
            # No SDK retries these throttles, so once is all that it takes to give up.
            return operation not in (*_TRANSACTIONS, "BatchExecuteStatement")
    return happening not in LASTING.values()
