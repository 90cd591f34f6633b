"""Writes that changed an item twice, though one of the two changes was not seen.

A write whose outcome is unknown notes no change. If it landed, the next change starts from a state that no
seen change made: the item's chain has a gap. Counting the gaps needs no order, so clients may race.
"""

from collections import Counter
from dataclasses import dataclass, field

from console.traffic.model.touches import ABSENT, Touch


@dataclass(slots=True, eq=False)
class Writing:
    """What the attempts of one call did, by item."""

    pattern: str
    is_guessed: bool
    """Its attempts carried no id, so they could be separate calls with the same request."""
    changes: Counter[str] = field(default_factory=Counter)
    unknowns: Counter[str] = field(default_factory=Counter)
    would_repeat: bool = False
    has_overwritten: bool = False
    """It changed an item that another pattern had changed since the call began."""
    unseen_repeats: int = 0
    is_in_doubt: bool = False

    @property
    def seen_repeats(self) -> int:
        return max(self.changes.values(), default=1) - 1

    @property
    def only_raced(self) -> bool:
        """It sets fixed values, and met only writes of its own pattern, any of which could have come last."""
        return bool(self.changes) and not (self.would_repeat or self.has_overwritten)


@dataclass(slots=True)
class Chain:
    """The changes of one item. A state cancels out once it has been both made and replaced."""

    may_expire: bool
    balances: dict[str, tuple[int, float]] = field(default_factory=dict)
    """How much more often each state was made than replaced, and when that last changed."""
    changed_at: dict[str, float] = field(default_factory=dict)
    """When each pattern last changed it."""
    first_at: float | None = None
    began_absent: bool = False
    unknown_since: float | None = None
    unknown: list[Writing] = field(default_factory=list)
    """The calls that had an attempt with an unknown outcome."""

    def is_changed_by_others(self, pattern: str, since: float) -> bool:
        return any(at > since for other, at in self.changed_at.items() if other != pattern)

    def note_change(self, touch: Touch, pattern: str, at: float) -> None:
        self.changed_at[pattern] = at
        if self.first_at is None:
            self.first_at, self.began_absent = at, touch.before == ABSENT
        for state, step in ((touch.before, -1), (touch.after, 1)):
            if balance := self.balances.pop(state, (0, at))[0] + step:
                self.balances[state] = balance, at

    def note_unknown(self, writing: Writing, item: str, began_at: float) -> None:
        if not writing.unknowns[item]:
            self.unknown.append(writing)
        writing.unknowns[item] += 1
        self.unknown_since = min(began_at, self.unknown_since or began_at)

    def settle(self, item: str, until: float, *, is_complete: bool) -> None:
        """Lay the gaps from before `until` to the calls that must have made them, or else doubt those."""
        gaps = self._gaps(until)
        is_blind = not self.began_absent and (self.unknown_since or 0) < (self.first_at or 0)
        # With more gaps than unknown outcomes, something that the trail lacks has written too.
        is_explained = is_complete and gaps <= sum(one.unknowns[item] for one in self.unknown)
        # A call that was never seen to change the item may have landed once, which is no repeat.
        repeats = gaps - sum(not one.changes[item] for one in self.unknown) if is_explained else 0
        is_proven = repeats > 0
        for one in sorted(self.unknown, key=lambda one: not one.would_repeat):
            share = max(0, min(repeats, one.unknowns[item] - (not one.changes[item])))
            one.unseen_repeats, repeats = max(one.unseen_repeats, share), repeats - share
            if one.would_repeat and one.changes[item] and not is_proven:
                one.is_in_doubt |= gaps > 0 or is_blind or not is_complete

    def _gaps(self, until: float) -> int:
        unmade = sorted(
            at
            for state, (balance, at) in self.balances.items()
            for _ in range(-balance)
            if not (self.may_expire and state == ABSENT)
        )
        # The first is the state in which the trail found the item.
        if not (self.may_expire and self.began_absent):
            del unmade[:1]
        return sum((self.unknown_since or 0) <= at <= until for at in unmade)
