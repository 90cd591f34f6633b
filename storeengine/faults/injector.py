"""One process's API faults, and the decision whether each hits a request.

A count is shared by every process, so each of its hits is claimed from the source before it is dealt. It is
never exceeded: a hit that cannot be claimed is not dealt. Chance needs no agreement, and is drawn here.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Container, Iterable, Mapping
from typing import Any, Protocol, TypeVar

from storeengine import regions, sandboxes, traces
from storeengine.errors import UnavailableError
from storeengine.faults.calls import CallCounter
from storeengine.faults.rules import Part, Rule

T = TypeVar("T")

OUTAGE = "outage"

_END_CHECK_S = 0.1


class FaultSource(Protocol):
    def is_in_force(self, rule: Rule) -> bool:
        """Asked at each use, so that a fault ends even if nobody is left to say so.

        A latency rule whose count is spent stays in force until its last hit has been served.
        """

    async def claim(self, rule: Rule) -> bool:
        """Take one of the rule's `count` hits, unless all are taken. Raises UnavailableError."""


class Injector:
    def __init__(self, source: FaultSource) -> None:
        self.patterns_of: Callable[[traces.Trace], Collection[str]] = lambda _: ()
        """The ids that a rule's `pattern` can name a planned request by."""
        self.watched: Container[int] = ()
        """The sandboxes whose requests have their effects noted, with or without faults."""
        self.orderly: Container[int] = ()
        """Those of them whose queues keep their order and whose writes replicate at once, but for faults."""
        self.see_across: Callable[[traces.Trace], Awaitable[None]] | None = None
        """Waits until a request's writes have reached the other Regions."""
        self.redeliver: Callable[[list[str]], Awaitable[None]] | None = None
        """Has triggers deliver twice what bears these marks."""
        self._memories: dict[int, dict[object, Any]] = {}
        self._rules: dict[int, tuple[Rule, ...]] = {}
        self._source = source
        self._matched: Counter[int] = Counter()
        self._spent: set[int] = set()

    @property
    def rules(self) -> tuple[Rule, ...]:
        """Those of the current sandbox that act in the current Region, oldest first."""
        here = None, regions.current()
        return tuple(rule for rule in self._rules.get(sandboxes.current(), ()) if rule.region in here)

    @property
    def is_wanted(self) -> bool:
        """Whether the current sandbox's requests must be served through it."""
        sandbox = sandboxes.current()
        return bool(self._rules.get(sandbox) and self.rules) or sandbox in self.watched

    def memory(self, rule: Rule, kind: Callable[[], T]) -> T:
        """What this process keeps of that kind for as long as the rule lasts."""
        kept = self._memories.setdefault(rule.id, {})
        if kind not in kept:
            kept[kind] = kind()
        memory: T = kept[kind]
        return memory

    def meet(self, parts: Mapping[int, Part]) -> None:
        """Call once for each request, before anything else, with all of its parts."""
        aimed = [rule for rule in self.rules if rule.pattern or rule.skip or rule.calls]
        if not aimed or (trace := traces.current()) is None:
            return
        patterns = self.patterns_of(trace) if any(rule.pattern for rule in aimed) else ()
        trace.spared_by = frozenset(
            rule.id
            for rule in aimed
            if not (
                (not rule.pattern or rule.pattern in patterns)
                and any(map(rule.matches, parts.values()))
                and self.memory(rule, CallCounter).chooses(rule, trace)
            )
        )

    def set_rules(self, rules: Iterable[Rule]) -> None:
        """A rule that was already here keeps its place in its sequence of chances."""
        by_id = {rule.id: rule for rule in rules}
        self._matched = Counter({rule_id: self._matched[rule_id] for rule_id in by_id})
        self._spent &= by_id.keys()
        self._memories = {rule_id: kept for rule_id, kept in self._memories.items() if rule_id in by_id}
        self._rules = {}
        for rule in (by_id[rule_id] for rule_id in sorted(by_id.keys() - self._spent)):
            self._rules[rule.sandbox] = (*self._rules.get(rule.sandbox, ()), rule)

    def matching(self, kind: str, parts: Mapping[int, Part]) -> list[tuple[Rule, list[int]]]:
        """The rules of this kind that match any of the numbered parts, each with the numbers that it does."""
        spared_by = trace.spared_by if (trace := traces.current()) else ()
        rules = (rule for rule in self.rules if rule.kind == kind and rule.id not in spared_by)
        matches = ((rule, [number for number, part in parts.items() if rule.matches(part)]) for rule in rules)
        return [(rule, numbers) for rule, numbers in matches if numbers]

    async def hits(self, rule: Rule) -> bool:
        """Ask once for each matching request. The service must deal the hit if the answer is yes."""
        if not await self._decide(rule):
            return False
        if (trace := traces.current()) is not None:
            trace.faults += ((rule.id, rule.kind),)
        return True

    async def _decide(self, rule: Rule) -> bool:
        if rule.id in self._spent or not self._source.is_in_force(rule):
            return False
        self._matched[rule.id] += 1
        if not rule.picks(self._matched[rule.id]):
            return False
        if rule.count is None:
            return True
        try:
            if await self._source.claim(rule):
                return True
        except UnavailableError:
            return False
        self._spent.add(rule.id)
        self._rules[rule.sandbox] = tuple(
            one for one in self._rules.get(rule.sandbox, ()) if one.id != rule.id
        )
        return False

    async def strikes(self, kind: str, parts: Mapping[int, Part]) -> bool:
        """Whether a fault of this kind hits the request as a whole. Only the first that does is used."""
        for rule, _ in self.matching(kind, parts):
            if await self.hits(rule):
                return True
        return False

    async def check_region(self) -> None:
        """Raises UnavailableError during an outage of the current Region, whatever the request is."""
        for rule in self.rules:
            if rule.kind == OUTAGE and await self.hits(rule):
                raise UnavailableError("The service is unavailable in this Region.")

    async def delay(self, parts: Mapping[int, Part]) -> None:
        """Wait for each latency fault that hits."""
        for rule, _ in self.matching("latency", parts):
            if await self.hits(rule):
                await self._wait(rule)

    async def _wait(self, rule: Rule) -> None:
        clock = asyncio.get_running_loop().time
        until = clock() + rule.delay_s
        while (left_s := until - clock()) > 0:
            if not self._source.is_in_force(rule):
                return
            await asyncio.sleep(min(left_s, _END_CHECK_S))
