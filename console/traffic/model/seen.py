"""Patterns as they are shown: stored ones that differ only by chance are merged."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from console.traffic.model.counts import Counts
from console.traffic.model.patterns import BATCHES, Pattern, tallied
from console.traffic.model.vocabulary import Vocabulary


@dataclass(slots=True)
class Seen:
    pattern: Pattern
    counts: Counts = field(default_factory=Counts)
    members: set[str] = field(default_factory=set)
    """The digests of the stored patterns that it stands for. Records and samples hold those."""
    applications: set[str] = field(default_factory=set)

    @property
    def id(self) -> str:
        return min(self.members)


def merged(stored: Iterable[Seen]) -> list[Seen]:
    """In the order of their patterns. The result does not depend on the order of `stored`."""
    stored, vocabulary = list(stored), Vocabulary()
    for part in {part for seen in stored for part in seen.pattern.parts}:
        vocabulary.learn(part)

    def blanked(seen: Seen) -> tuple[Pattern, list[int]]:
        parts = map(vocabulary.blanked, seen.pattern.parts)
        return tallied(seen.pattern.operation, zip(parts, seen.counts.parts, strict=True))

    distinct = _regrouped(stored, blanked)
    batches = [seen.pattern for seen in distinct if seen.pattern.operation in BATCHES]
    widest_first = sorted(((set(one.parts), one) for one in batches), key=lambda pair: -len(pair[0]))

    def widened(seen: Seen) -> tuple[Pattern, list[int]]:
        """One loop's batches hold now these kinds of item and now those."""
        pattern, counts = seen.pattern, dict(zip(seen.pattern.parts, seen.counts.parts, strict=True))
        if pattern.operation in BATCHES:
            pattern = next(
                one
                for parts, one in widest_first
                if one.operation == pattern.operation and parts >= counts.keys()
            )
        return pattern, [counts.get(part, 0) for part in pattern.parts]

    return _regrouped(distinct, widened)


def _regrouped(seens: Iterable[Seen], place: Callable[[Seen], tuple[Pattern, list[int]]]) -> list[Seen]:
    groups: dict[Pattern, Seen] = {}
    for seen in seens:
        pattern, parts = place(seen)
        group = groups.setdefault(pattern, Seen(pattern))
        before = group.counts.parts
        group.counts.add(seen.counts)
        group.counts.parts = before
        group.counts.count_parts(parts)
        group.members |= seen.members
        group.applications |= seen.applications
    return [groups[pattern] for pattern in sorted(groups)]
