"""Takes each step on the unchanged copy and on the changed one, and tallies the two by pattern."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from console.traffic.model.counts import Counts
from console.traffic.model.kept import TABLE_CHANGES
from console.traffic.model.patterns import Pattern
from console.traffic.model.sorting import Sorter
from console.traffic.what_if.answers import Answer, difference, excerpt
from console.traffic.what_if.changes import Changes
from console.traffic.what_if.copies import Copy
from console.traffic.what_if.proposals import query_for
from console.traffic.what_if.reads import read_of
from console.traffic.what_if.steps import CURSORS, Leg, Step
from storeengine.errors import UnavailableError
from storeengine.items.types import Document
from storeengine.leader.coordinator import all_of
from storeengine.operations.tables.definitions import parse_definition
from storeengine.traces import Trace

EXAMPLES = 3
"""Of each pattern."""


@dataclass(slots=True)
class Tally:
    """Of one pattern, as the unchanged copy saw it."""

    before: Counts = field(default_factory=Counts)
    after: Counts = field(default_factory=Counts)
    monthly: tuple[Counts, Counts] = field(default_factory=lambda: (Counts(), Counts()))
    """The units of a month, before and after."""
    outcomes: Counter[str] = field(default_factory=Counter)
    """How many steps were `rewritten`, `failed`, `differed` or were `uncompared`."""
    examples: list[Document] = field(default_factory=list)


@dataclass(slots=True)
class _Taken:
    answer: Answer = field(default_factory=Answer)
    counts: Counts = field(default_factory=Counts)
    first: Trace | None = None


class Replay:
    def __init__(self, before: Copy, after: Copy, changes: Changes, volumes: Mapping[str, float]) -> None:
        self.before, self.after, self.changes = before, after, changes
        self.tallies: dict[str, Tally] = {}
        self.seconds: tuple[dict[int, Counts], dict[int, Counts]] = {}, {}
        """Each copy's units of a month, by the second of the recording that they stem from."""
        self.left_out = 0
        """Calls on tables that the recording does not hold."""
        self.volumes = volumes
        """Of each recorded pattern."""
        self._sorter = Sorter()
        self._has_diverged = False

    @property
    def patterns(self) -> dict[str, Pattern]:
        return self._sorter.unstored

    async def take(self, step: Step) -> None:
        if step.operation != "CreateTable" and not all(map(self.before.has, step.tables)):
            self.left_out += step.calls
        elif step.operation in TABLE_CHANGES:
            await self._change_table(step)
        else:
            await self._compare(step)

    async def _change_table(self, step: Step) -> None:
        name, both = step.tables[0], (self.before, self.after)
        if step.operation == "UpdateTable":
            changed = self.changes.applied_to_update(step.request)
            await all_of([self.before.update(step.request), self.after.update(changed)])
            return
        await all_of(copy.delete(name) for copy in both if copy.has(name))
        if step.operation == "CreateTable":
            table = parse_definition(name, step.request, step.at)
            await all_of([self.before.create(table), self.after.create(self.changes.applied_to(table))])

    async def _compare(self, step: Step) -> None:
        before = await _take(self.before, step)
        assert before.first is not None
        digest, parts = self._sorter.sort(before.first)
        part = self.patterns[digest].parts[0]
        is_scan = part.action == "scan"
        if query := self._rewritten(step):
            # Where the application stopped early, it had what it wanted.
            leg = Leg(None, None, step.calls, reached_end=step.is_whole)
            as_query = Step("Query", query, step.at, step.pattern, step.tables, [leg])
            after = await _take(self.after, as_query, enough=before.answer.count)
        elif is_scan and not self._has_diverged and not self.changes.alters(part.table, part.index):
            # It reads the same items. In the other copy's order, its pages would round otherwise by chance.
            after = before
        else:
            after = await _take(self.after, step)
        tally = self.tallies.setdefault(digest, Tally())
        before.counts.count_parts([count * before.counts.calls for count in parts])
        tally.before.add(before.counts)
        tally.after.add(after.counts)
        for total, seconds, taken in zip(tally.monthly, self.seconds, (before, after), strict=True):
            monthly = _times(taken.counts, self.volumes[step.pattern])
            total.add(monthly)
            seconds.setdefault(int(step.at), Counts()).add(monthly)
        tally.outcomes["rewritten"] += bool(query)
        if after is not before:
            is_by_chance = is_scan or bool(query)
            self._judge(tally, step, query, before.answer, after.answer, is_by_chance=is_by_chance)

    def _judge(
        self,
        tally: Tally,
        step: Step,
        query: Document | None,
        old: Answer,
        new: Answer,
        *,
        is_by_chance: bool,
    ) -> None:
        """`is_by_chance`: the order of its items means nothing, and so neither does a part of them."""
        found: Document | None
        if new.error and new.error != old.error:
            outcome, found = "failed", {"words": f"{new.error}: {new.message}", "before": None, "after": None}
        elif is_by_chance and not step.is_whole:
            outcome, found = "uncompared", None
        elif found := difference(old, new, in_order=not is_by_chance and step.operation in CURSORS):
            outcome = "differed"
        else:
            return
        tally.outcomes[outcome] += 1
        self._has_diverged |= old.error != new.error and step.operation not in ("Query", "Scan")
        is_new = found and all(one["words"] != found["words"] for one in tally.examples)
        if found and is_new and len(tally.examples) < EXAMPLES:
            tally.examples.append({"outcome": outcome, "request": excerpt(query or step.request), **found})

    def _rewritten(self, step: Step) -> Document | None:
        index = self.changes.index_for(step.pattern)
        if index is None or (read := read_of(step)) is None:
            return None
        return query_for(read, self.after.tables[read.table], index)


def _times(counts: Counts, factor: float) -> Counts:
    units, failed = (
        {lane: n * factor for lane, n in one.items()} for one in (counts.units, counts.failed_units)
    )
    return Counts(units=units, failed_units=failed)


async def _take(copy: Copy, step: Step, enough: int | None = None) -> _Taken:
    taken = _Taken()

    async def call(request: Document) -> Document:
        trace = await copy.call(step.operation, request)
        taken.first = taken.first or trace
        taken.counts.count(trace)
        taken.answer.take(trace)
        reply: Document = trace.reply or {}
        return reply

    if not step.legs:
        reply = await call(step.request)
        while left := reply.get("UnprocessedItems") or reply.get("UnprocessedKeys"):
            if taken.counts.calls > 100:
                raise UnavailableError(f"A {step.operation} kept leaving entries unprocessed.")
            reply = await call(step.request | {"RequestItems": left})
    for leg in step.legs:
        member = CURSORS[step.operation]
        request = step.request if leg.segment is None else step.request | {"Segment": leg.segment}
        cursor, pages = None if step.operation == "Scan" else leg.start, 0
        goes_to_end = leg.reached_end and not leg.start
        while True:
            reply = await call(request | {member: cursor} if cursor else request)
            cursor, pages = reply.get("LastEvaluatedKey" if member != "NextToken" else member), pages + 1
            has_enough = pages >= leg.pages or (enough is not None and taken.answer.count >= enough)
            if not cursor or (has_enough and not goes_to_end):
                break
    return taken
