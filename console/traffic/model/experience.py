"""What an application met, by pattern, from a trail that keeps no values. It claims only what is certain.

The trail is read once, and memory is bounded: a call is judged once no retry of it can follow.
"""

import heapq
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from console.traffic.model.patterns import Pattern
from console.traffic.model.repeats import Chain, Writing
from console.traffic.model.staleness import StaleReads
from console.traffic.model.steps import Step, Stretch

MAX_KEPT = 50_000
"""Of open calls, of items, and of entries that wait to be sent again."""

_OVERLAP_S = 3
"""How far the stretches of two processes overlap."""
_LONGEST_BACKOFF_S = 20
_RETRY_HORIZON_S = 120
_RESEND_S = 5
_IN_FLIGHT_S = 2
_SENT_ONCE = ("TransactWriteItems", "ExecuteTransaction")
"""Their tokens make a repeat do nothing."""


@dataclass(slots=True)
class Met:
    calls: int = 0
    failed: int = 0
    """Calls of which no attempt was served."""
    longest_gap_s: float = 0
    """From a request to the next answer that served its call, or its pattern."""
    landed_twice: int = 0
    """Each time that a write landed again."""
    changed_twice: int = 0
    """Those of them that also changed an item again."""
    maybe_changed_twice: int = 0
    """How many more there may be, which the trail can neither show nor rule out."""
    never_resent: int = 0
    stale_reads: int = 0


@dataclass(slots=True)
class _Call:
    pattern: str
    is_guessed: bool
    asked_at: float = 0
    """Since when it has waited to be served."""
    at: float = 0
    attempts: int = 0
    landings: int = 0
    is_served: bool = False
    is_given_up: bool = False
    writing: Writing | None = None


def in_order(stretches: Iterable[Stretch], whole: Stretch) -> Iterator[Step]:
    """By the time of their answers. `whole` gathers the patterns, and whether any steps are missing."""
    waiting: list[tuple[float, int, Step]] = []
    numbers = count()
    for stretch in stretches:
        whole.patterns |= stretch.patterns
        whole.is_complete &= stretch.is_complete
        for step in stretch.steps:
            heapq.heappush(waiting, (step.at, next(numbers), step))
        while stretch.steps and waiting[0][0] < stretch.steps[-1].at - _OVERLAP_S:
            yield heapq.heappop(waiting)[2]
    while waiting:
        yield heapq.heappop(waiting)[2]


class Experience:
    """Show it the steps of `whole` in order."""

    def __init__(self, whole: Stretch) -> None:
        self.waits: dict[int, tuple[float, float]] = {}
        """By the second of its end, the longest time in which a call or a pattern kept asking in vain."""
        self._whole = whole
        self._met: defaultdict[str, Met] = defaultdict(Met)
        self._calls: OrderedDict[str, _Call] = OrderedDict()
        self._failing_since: dict[str, float] = {}
        self._chains: OrderedDict[str, Chain] = OrderedDict()
        self._doubted: dict[str, Chain] = {}
        """The items that had a write with an unknown outcome."""
        self._unknowns = 0
        self._undone: dict[tuple[str, bool], tuple[str, float]] = {}
        self._stale = StaleReads()

    def note(self, step: Step) -> None:
        call = self._call_of(step)
        call.at, call.attempts = step.at, call.attempts + 1
        self._note_gap(step, call)
        call.is_served |= not step.is_unserved
        call.is_given_up = step.is_last_attempt
        call.landings += self._has_landed(step)
        self._note_writes(step, call)
        if call.writing:
            call.writing.has_landed = call.landings > 0
        self._note_entries(step)
        self._stale.note(step)

    def by_pattern(self, cut_at: float | None = None) -> dict[Pattern, Met]:
        """Call it once, last. `cut_at` is when the trail ended, if the application was still at work."""
        end = float("inf") if cut_at is None else cut_at
        for call in self._calls.values():
            self._close(call, may_go_on=end - call.at < min(2.0 ** min(call.attempts, 9), _LONGEST_BACKOFF_S))
        for item, chain in self._doubted.items():
            chain.settle(item, end - _IN_FLIGHT_S, is_complete=self._whole.is_complete)
        for writing in {one for chain in self._doubted.values() for one in chain.writings}:
            met = self._met[writing.pattern]
            met.landed_twice += 0 if writing.is_guessed else writing.unseen_landings
            self._count_repeats(writing, writing.unseen_repeats)
            met.maybe_changed_twice += writing.doubts
        if not self._whole.is_complete:
            # The request that sent an entry again may be among those that are missing.
            self._undone.clear()
        never_resent = Counter(pattern for pattern, at in self._undone.values() if end - at > _RESEND_S)
        stale_reads = self._stale.by_pattern()
        for pattern, met in self._met.items():
            met.never_resent, met.stale_reads = never_resent[pattern], stale_reads[pattern]
            met.longest_gap_s = round(met.longest_gap_s, 3)
        return {self._whole.patterns[pattern]: met for pattern, met in self._met.items()}

    def _call_of(self, step: Step) -> _Call:
        calls = self._calls
        while calls and (len(calls) > MAX_KEPT or next(iter(calls.values())).at < step.at - _RETRY_HORIZON_S):
            self._close(calls.popitem(last=False)[1])
        call = calls.pop(step.call, None)
        if call and step.is_call_guessed and call.is_served:
            self._close(call)
            call = None
        calls[step.call] = call = call or _Call(step.pattern, step.is_call_guessed)
        return call

    def _note_gap(self, step: Step, call: _Call) -> None:
        # A long poll waits because it was asked to.
        began_at, ended_at = step.began_at, step.at
        if self._whole.patterns[step.pattern].operation == "ReceiveMessage":
            began_at = ended_at = step.at if step.is_unserved else step.began_at
        call.asked_at = began_at if call.attempts == 1 or call.is_served else min(call.asked_at, began_at)
        failing_since = min(self._failing_since.pop(step.pattern, began_at), began_at)
        if step.is_unserved:
            self._failing_since[step.pattern] = failing_since
        since = min(failing_since, call.asked_at)
        met = self._met[step.pattern]
        met.longest_gap_s = max(met.longest_gap_s, ended_at - since)
        # After a call that was given up, the application may have had no use for the pattern until now.
        since = since if step.is_unserved else call.asked_at
        longest = self.waits.get(int(ended_at), (ended_at, ended_at))
        if ended_at - since >= longest[1] - longest[0]:
            self.waits[int(ended_at)] = since, ended_at

    def _has_landed(self, step: Step) -> bool:
        if any(touch.after for touch in step.touches):
            return True
        pattern = self._whole.patterns[step.pattern]
        if pattern.operation in _SENT_ONCE or pattern.parts[0].queue.endswith(".fifo"):
            return False
        is_done = not step.error or "error-after-write" in step.faults
        # A batch of statements succeeds even if none of them does.
        return is_done and sum(touch.is_write for touch in step.touches) > len(step.reasons)

    def _note_writes(self, step: Step, call: _Call) -> None:
        for touch in step.touches:
            if not (touch.after or touch.is_unknown):
                continue
            writing = call.writing = call.writing or Writing(
                step.pattern, step.is_call_guessed, step.began_at
            )
            chain = self._doubted.get(touch.item) or self._chains.pop(touch.item, None)
            chain = chain or Chain(touch.may_expire, touch.has_rivals)
            writing.would_repeat |= touch.would_repeat
            if touch.after:
                writing.changes[touch.item] += 1
                writing.is_transition |= touch.is_transition
                writing.has_overwritten |= chain.undoes_others(touch, writing)
                chain.note_change(touch, step)
            elif self._has_room(self._unknowns):
                self._unknowns += 1
                self._doubted[touch.item] = chain
                chain.note_unknown(touch, step, writing)
            if touch.item not in self._doubted and not touch.has_rivals:
                self._chains[touch.item] = chain
                if len(self._chains) > MAX_KEPT:
                    self._chains.popitem(last=False)

    def _note_entries(self, step: Step) -> None:
        for touch in step.touches:
            self._undone.pop((touch.item, touch.is_write), None)
            if touch.is_undone and self._has_room(len(self._undone)):
                self._undone[touch.item, touch.is_write] = step.pattern, step.at

    def _has_room(self, kept: int) -> bool:
        self._whole.is_complete &= kept < MAX_KEPT
        return kept < MAX_KEPT

    def _close(self, call: _Call, *, may_go_on: bool = False) -> None:
        met, writing = self._met[call.pattern], call.writing
        met.calls += 1
        may_go_on |= not self._whole.is_complete
        met.failed += not call.is_served and (call.is_given_up or not may_go_on)
        if not call.is_guessed:
            met.landed_twice += max(0, call.landings - 1)
        if writing:
            self._count_repeats(writing, writing.seen_repeats)

    def _count_repeats(self, writing: Writing, repeats: int) -> None:
        if writing.only_raced:
            return
        if writing.is_guessed:
            self._met[writing.pattern].maybe_changed_twice += repeats
        else:
            self._met[writing.pattern].changed_twice += repeats
