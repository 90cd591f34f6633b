"""Consistent beside eventual reads: the answers that each timing allows, and those that were seen."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from random import Random

from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.figures import Cell, Marked, Numbers, Result, Span, Table, Timeline, Tone
from console.lab.experiments.lab import Lab
from console.lab.experiments.timings import NOTHING, READS, Pair, Round, Timing
from console.lab.runs.runner import RunError
from console.lab.workloads.base import keyed_by
from console.lab.workloads.client import CallError
from console.lab.workloads.settings import Setting

# With long pauses, or on a slow machine, a run ends early, with fewer rounds.
_PLAY_S = 25
_TITLES = {
    Timing.IN_TURN: "Timing 1: one after the other",
    Timing.READ_DURING_WRITE: "Timing 2: R1 starts during W2",
    Timing.WRITES_OVERLAP: "Timing 3: the writes overlap",
}


@dataclass(slots=True)
class _Series:
    """The rounds of one timing, with one kind of read."""

    timing: Timing
    is_consistent: bool
    rounds: list[Round] = field(default_factory=list)
    left_out: int = 0

    @property
    def kind(self) -> str:
        return "consistent" if self.is_consistent else "eventual"

    def seen(self, read: str) -> Counter[str]:
        return Counter(calls[read].colour for calls in self.rounds)

    def tone(self, read: str, colour: str) -> Tone:
        if colour in self.timing.allowed(read, is_consistent=True):
            return "good"
        return "bad" if self.is_consistent else "warn"

    def stale_in(self, calls: Round) -> int:
        return sum(self.tone(read, calls[read].colour) != "good" for read in READS)


def _run(lab: Lab, values: Values) -> Result:
    table, zone = lab.table("colours", keyed_by("pk")), lab.zones[0]
    series = [_Series(timing, is_consistent) for timing in Timing for is_consistent in (True, False)]
    connect = partial(lab.connect, None if values["any_zone"] else zone, timeout_s=5)
    lag_ms, is_over = values["lag_ms"], threading.Event()

    def play(one: _Series) -> None:
        pair = Pair(connect, table, one.is_consistent, values["pause_ms"] / 1000)
        random, deadline = Random(values["seed"]), time.monotonic() + _PLAY_S
        while len(one.rounds) < values["rounds"] and time.monotonic() < deadline and not is_over.is_set():
            item = f"{one.timing.name}-{one.kind}-{len(one.rounds) + one.left_out}"
            try:
                calls = pair.play(one.timing, item, random)
            except CallError as error:
                if not error.is_transient:
                    raise
                calls = None
            if calls and one.timing.held_in(calls):
                one.rounds.append(calls)
            else:
                one.left_out += 1

    lab.step("Writing and reading" + (f" while zone {zone} lags by {lag_ms} ms" if lag_ms else ""))
    with ExitStack() as faults, ThreadPoolExecutor(len(series)) as threads:
        for node in (node for node, home in lab.nodes.items() if lag_ms and home == zone):
            faults.enter_context(lab.fault("replica-lag", node=node, delay_ms=lag_ms))
        players = [threads.submit(play, one) for one in series]
        try:
            lab.wait_for(lambda: all(player.done() for player in players), "the rounds", 2 * _PLAY_S)
        finally:
            is_over.set()
        for player in players:
            player.result()
    if not all(one.rounds for one in series):
        raise RunError("No round of one of the timings was completed. Is the cluster healthy?")
    return _result(series, lag_ms)


def _result(series: list[_Series], lag_ms: int) -> Result:
    consistent, eventual = (
        _totals([one for one in series if one.is_consistent is so]) for so in (True, False)
    )
    left_out = sum(one.left_out for one in series)
    headline = Numbers(
        "Stale answers",
        {
            f"Of {consistent['reads']} consistent reads": _count(consistent["stale"], "bad"),
            f"Of {eventual['reads']} eventual reads": _count(eventual["stale"], "warn"),
            "R2 older than R1": _count(eventual["went_back"], "warn"),
        },
        note="An answer is stale if it misses a write that had been acknowledged when the read began."
        + (f" Rounds left out for a failed call or a missed overlap: {left_out}." if left_out else ""),
    )
    figures: list[Numbers | Timeline | Table] = [headline]
    for timing in Timing:
        own = [one for one in series if one.timing is timing]
        figures += [_answers(timing, own), _example(own[-1])]
    seen = {
        timing.name.lower(): {
            one.kind: {read: dict(one.seen(read)) for read in READS} for one in series if one.timing is timing
        }
        for timing in Timing
    }
    facts = {"consistent": consistent, "eventual": eventual, "seen": seen, "left_out": left_out}
    return Result(_conclusion(consistent, eventual, lag_ms), figures, facts)


def _totals(series: list[_Series]) -> dict[str, int]:
    rounds = [(one, calls) for one in series for calls in one.rounds]
    return {
        "reads": len(READS) * len(rounds),
        "stale": sum(one.stale_in(calls) for one, calls in rounds),
        "empty": sum(one.seen(read)[NOTHING] for one in series for read in READS),
        "went_back": sum(one.timing.went_back(calls) for one, calls in rounds),
        "winner_changed": sum(
            one.timing is Timing.WRITES_OVERLAP
            and {calls[read].colour for read in READS} == {*one.timing.value}
            for one, calls in rounds
        ),
    }


def _count(number: int, tone: Tone) -> Marked:
    return Marked(number, tone if number else "good")


def _answers(timing: Timing, series: list[_Series]) -> Table:
    colours = [NOTHING, *timing.value]
    rows: list[list[Cell]] = []
    for one in series:
        for read in READS:
            seen, allowed = one.seen(read), timing.allowed(read, one.is_consistent)
            counts = [
                Marked(seen[colour], one.tone(read, colour))
                if seen[colour]
                else 0
                if colour in allowed
                else None
                for colour in colours
            ]
            rows.append([f"{read}, {one.kind}", " or ".join(allowed), *counts])
    first, second = timing.value
    note = f"W1 writes {first} and W2 {second}. A 0 is an answer that is allowed, but was not seen."
    if timing is Timing.WRITES_OVERLAP:
        note += " Either write may win, so neither counts as stale. Consistent reads must agree on which."
    return Table(
        _TITLES[timing],
        ["Read", "Allowed", *(f"Saw {colour}" for colour in colours)],
        rows,
        note=note,
    )


def _example(series: _Series) -> Timeline:
    calls = max(series.rounds, key=series.stale_in)
    # Pauses are many times as long as calls, which a true scale would shrink to dots.
    moments = sorted(moment for call in calls.values() for moment in (call.start_s, call.end_s))

    def span(name: str) -> Span:
        call = calls[name]
        tone = series.tone(name, call.colour) if name in READS else None
        return Span(f"{name}: {call.colour}", moments.index(call.start_s), moments.index(call.end_s), tone)

    return Timeline(
        "One of its rounds, with eventual reads",
        {"Client 1": [span("W1"), span("R1")], "Client 2": [span("W2"), span("R2")]},
        unit="",
        note="The calls are in the order in which they began and ended, and not to scale.",
    )


def _conclusion(consistent: dict[str, int], eventual: dict[str, int], lag_ms: int) -> str:
    if broken := consistent["stale"] + consistent["winner_changed"]:
        sentences = [f"Consistent reads broke their guarantee, which is a bug. Forbidden answers: {broken}."]
    else:
        sentences = [f"All {consistent['reads']} consistent reads gave an answer that their timing allows."]
    if eventual["stale"]:
        sentences.append(
            f"Of {eventual['reads']} eventual reads, {eventual['stale']} missed an acknowledged write, and "
            f"{eventual['empty'] or 'none'} of those found no item at all."
        )
    else:
        advice = (
            "Try more lag, or shorter pauses." if lag_ms else "That is usual without lag, but no promise."
        )
        sentences.append(f"None of {eventual['reads']} eventual reads was stale. {advice}")
    if went_back := eventual["went_back"]:
        sentences.append(f"In {went_back} of the rounds, R2 saw an older state than R1 had seen.")
    return " ".join(sentences)


EXPERIMENT = Experiment(
    number=2,
    name="consistent-reads",
    title="Consistent and eventual reads",
    question="After two writes to an item, which answers may a read give, and which does it give?",
    method=(
        "Delay replication to one zone, and put two clients there.",
        "In each round they write a colour each to a new item (W1 and W2), and then read it (R1 and R2), "
        "with random pauses between the calls.",
        "Play the three timings of Amazon SimpleDB's developer guide: one call after the other, R1 while W2 "
        "is unfinished, and W2 while W1 is unfinished.",
        "Play each with `ConsistentRead` and without, and count the answers.",
    ),
    lesson=(
        "A consistent read asks the range's leader, so it sees every write that was acknowledged before it "
        "began. Only calls that overlap leave the answer open: a write under way may or may not show, "
        "and of two that overlap either may win, though later reads agree on which. An eventual read asks "
        "any one replica, and may give any state that the item has had, even an older one than the last read "
        "gave. It costs half as much and needs no majority. Without lag it looks just as good, which is why "
        "such bugs pass their tests. Set `ConsistentRead` wherever you act on the answer."
    ),
    settings=(
        Setting("lag_ms", 200, "How late one zone's replicas get each write, in ms", least=0, most=2000),
        Setting("pause_ms", 200, "The longest pause between two calls, in ms", least=0, most=1000),
        Setting("rounds", 20, "Rounds of each timing, with each kind of read", most=100),
        Setting("any_zone", False, "Whether calls go to all zones in turn, and not only to the lagging one"),
        Setting("seed", 0, "Seeds the pauses", least=0, most=2**32 - 1),
    ),
    run=_run,
    variations={
        "Control: no lag": {"lag_ms": 0},
        "Reads that go back in time": {"any_zone": True, "lag_ms": 1000, "pause_ms": 50},
    },
    faults="Eventual reads of every table are old in one zone while it runs.",
)
