"""Writes that changed an item twice, though one of the two changes was not seen.

A write whose outcome is unknown notes only the change that it tried. If it landed, the next change starts
from a state that no seen change made: the item's chain has a gap. Many writes can land in one gap, as those
of a hot item share an entry of the log, so the tried changes are followed across it. None of this needs
the order of the changes, so clients may race.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from console.traffic.model.steps import Step
from console.traffic.model.touches import ABSENT, Touch

_MAX_RECENT = 256
_WHOLE = ""
"""In place of an attribute's name, for a write that replaces them all."""


@dataclass(slots=True, eq=False)
class Writing:
    """What the attempts of one call did, by item."""

    pattern: str
    is_guessed: bool
    """Its attempts carried no id, so they could be separate calls with the same request."""
    began_at: float
    """That of the first attempt that may have landed."""
    changes: Counter[str] = field(default_factory=Counter)
    is_transition: bool = False
    would_repeat: bool = False
    has_overwritten: bool = False
    """It changed what another pattern had changed since it began."""
    has_landed: bool = False
    """One of its attempts was seen to."""
    unseen_landings: int = 0
    """Those that make it land more than once."""
    unseen_repeats: int = 0
    doubts: int = 0
    """The further repeats that can be neither shown nor ruled out."""

    @property
    def seen_repeats(self) -> int:
        return max(self.changes.values(), default=1) - 1

    @property
    def only_raced(self) -> bool:
        """It sets fixed values, and undid only writes of its own pattern, which could have come first."""
        return bool(self.changes) and not (self.would_repeat or self.is_transition or self.has_overwritten)


@dataclass(frozen=True, slots=True, eq=False)
class _Attempt:
    """One with an unknown outcome. A state is empty if that is unknown too."""

    writing: Writing
    before: str
    after: str
    began_at: float
    at: float


@dataclass(slots=True)
class Chain:
    """The changes of one item. A state cancels out once it has been both made and replaced."""

    may_expire: bool
    has_rivals: bool
    """Replicas that disagree give an item no single chain."""
    balances: dict[str, tuple[int, float]] = field(default_factory=dict)
    """How much more often each state was made than replaced, and when that last changed."""
    changed_at: dict[tuple[str, str], float] = field(default_factory=dict)
    """When each pattern last changed each attribute."""
    recent: list[tuple[str, str]] = field(default_factory=list)
    """What its latest changes found and left."""
    first_at: float = math.inf
    first_began_at: float = math.inf
    last_at: float = -math.inf
    began_absent: bool = False
    attempts: list[_Attempt] = field(default_factory=list)

    @property
    def writings(self) -> set[Writing]:
        return {one.writing for one in self.attempts}

    def undoes_others(self, touch: Touch, writing: Writing) -> bool:
        return any(
            at > writing.began_at and (not touch.attributes or name in (_WHOLE, *touch.attributes))
            for (pattern, name), at in self.changed_at.items()
            if pattern != writing.pattern
        )

    def note_change(self, touch: Touch, step: Step) -> None:
        for name in touch.attributes or (_WHOLE,):
            self.changed_at[step.pattern, name] = step.at
        if self.first_at == math.inf:
            self.first_at, self.began_absent = step.at, touch.before == ABSENT
        self.first_began_at, self.last_at = min(self.first_began_at, step.began_at), step.at
        self.recent.append((touch.before, touch.after))
        del self.recent[:-_MAX_RECENT]
        for state, sign in () if self.has_rivals else ((touch.before, -1), (touch.after, 1)):
            if balance := self.balances.pop(state, (0, step.at))[0] + sign:
                self.balances[state] = balance, step.at

    def note_unknown(self, touch: Touch, step: Step, writing: Writing) -> None:
        self.attempts.append(_Attempt(writing, *touch.tried, step.began_at, step.at))

    def settle(self, item: str, until: float, *, is_complete: bool) -> None:
        """Lay the landings from before `until` to the calls that must have made them, and doubt the rest."""
        landings, suspects, untold = self._landings(until)
        # With more landings than unknown outcomes, something that the trail lacks has written too.
        if not is_complete or self.has_rivals or landings > len(suspects):
            landings, suspects, untold = 0, set(), set(self.attempts)
        elif self._goes_back():
            untold = set(self.attempts)
        tries = Counter(one.writing for one in self.attempts if one in suspects)
        firsts = [one for one in tries if not one.changes[item]]
        # A call that was never seen to change the item may have landed once, which is no repeat.
        repeats = max(0, landings - len(firsts))
        # If every suspect landed, a later attempt that found nothing left to change landed again.
        for one in firsts if landings == len(suspects) else ():
            one.unseen_landings = max(one.unseen_landings, one.has_landed)
        open_ended = {one.writing for one in untold}
        possible = Counter(one.writing for one in self.attempts if one in suspects or one in untold)
        # The landings that were put down to calls which were given up could be those of others.
        spare = landings - repeats
        for one in sorted(possible, key=lambda one: not one.would_repeat):
            is_first = not one.changes[item]
            share = max(0, min(repeats, tries[one] - is_first))
            one.unseen_repeats, repeats = max(one.unseen_repeats, share), repeats - share
            one.unseen_landings = max(one.unseen_landings, share)
            if one.would_repeat:
                doubts = max(0, possible[one] - is_first - share)
                if one not in open_ended:
                    doubts = min(doubts, spare)
                    spare -= doubts
                one.doubts = max(one.doubts, doubts)

    def _goes_back(self) -> bool:
        """Where states recur, as in a stock that rises and falls, gaps can cancel out."""
        sorter = TopologicalSorter[str]()
        for before, after in (*self.recent, *((one.before, one.after) for one in self.attempts)):
            if before and after and before != after:
                sorter.add(after, before)
        try:
            sorter.prepare()
        except CycleError:
            return True
        return False

    def _landings(self, until: float) -> tuple[int, set[_Attempt], set[_Attempt]]:
        """How many attempts surely landed, those that they are among, and those that may have besides."""
        into: defaultdict[str, list[_Attempt]] = defaultdict(list)
        for one in self.attempts:
            into[one.after].append(one)
        unaimed, since = into.pop("", []), min(one.began_at for one in self.attempts)
        loose = {state for state, (balance, _) in self.balances.items() if balance > 0}
        unmade = sorted(
            (at, state)
            for state, (balance, at) in self.balances.items()
            for _ in range(-balance)
            if not (self.may_expire and state == ABSENT)
        )
        landings, suspects = 0, set[_Attempt]()
        # No later change shows what became of these.
        untold = {one for one in self.attempts if self.last_at < one.at <= until}
        if unmade and not (self.may_expire and self.began_absent):
            # The first is the state in which the trail's first change found the item.
            _, found = unmade.pop(0)
            early = [one for one in self.attempts if one.at < self.first_began_at]
            read = {one.before for one in early} - {one.after for one in early}
            if since < self.first_at and not self.began_absent and read != {found}:
                steps, among = _way_to(found, read if len(read) == 1 else (), into)
                if steps and not unaimed and among.issubset(early):
                    landings, suspects = steps, among
                else:
                    untold |= {one for one in (*among, *unaimed) if one.began_at < self.first_at}
        for state in (state for at, state in unmade if since <= at <= until):
            steps, among = _way_to(state, loose, into)
            if steps and not unaimed:
                landings, suspects = landings + steps, suspects | among
            elif among := among.union(unaimed):
                landings, suspects, untold = landings + 1, suspects | among, untold | among
            else:
                # Something that the trail lacks has written, and may have covered any of them up.
                untold.update(self.attempts)
        return landings, suspects, untold


def _way_to(state: str, starts: Container[str], into: dict[str, list[_Attempt]]) -> tuple[int, set[_Attempt]]:
    """The fewest attempts that lead to it from one of `starts`, or 0, and all that may be on the way."""
    fewest, steps, among = 0, 0, set[_Attempt]()
    states: Iterable[str] = [state]
    while last := {one for each in states for one in into.get(each, ())} - among:
        steps, among, befores = steps + 1, among | last, {one.before for one in last}
        # A put that reads nothing can follow any state.
        states = {one for one in befores if one and one not in starts}
        fewest = fewest or (steps if states != befores else 0)
    return fewest, among
