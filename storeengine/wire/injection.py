"""Serves a request while API faults are set, and fails it as DynamoDB would.

A request for items meets the faults once it is planned. So an invalid one is refused as ever and uses up no
count, and a refused part becomes an unprocessed entry or a cancellation reason by the usual code.
"""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from storeengine import sandboxes, traces
from storeengine.capacity.lanes import Shortage
from storeengine.capacity.limits import Cause, Direction
from storeengine.errors import (
    LimitExceededError,
    RequestError,
    ThrottledError,
    TransactionConflictError,
    UnavailableError,
)
from storeengine.faults.injector import Injector
from storeengine.faults.marks import mark_of
from storeengine.faults.rules import Part, Rule
from storeengine.items.types import Document
from storeengine.operations.context import Plan
from storeengine.operations.dispatch import OPERATIONS, Operations
from storeengine.operations.metering.meter import Effect
from storeengine.operations.metering.throttles import throttled
from storeengine.operations.plans.writes import WritePlan
from storeengine.wire import cut_pages
from storeengine.wire.errors import InternalError
from storeengine.wire.fault_parts import Access, accesses_of, index_of, named_table, part_of, specs_by_plan
from storeengine.wire.fault_rules import ITEM_OPERATIONS, WRITES, table_traits
from storeengine.wire.stale_reads import PlanBefore, Reading, RecentWrites, Write, remember

T = TypeVar("T")


async def serve_with_faults(
    injector: Injector, operations: Operations, operation: str, request: Any, zone: str | None
) -> Document:
    try:
        await injector.check_region()
    except UnavailableError as outage:
        if operation in ITEM_OPERATIONS:
            # It is planned all the same, so that its record has its pattern and its keys.
            with suppress(RequestError):
                await operations.call(operation, request, zone=zone, gate=_ShutGate(outage.message))
        raise
    if operation in ITEM_OPERATIONS:
        gate = _Gate(injector, operations, operation)
        if trace := traces.current():
            trace.stamped = {}
        try:
            reply = await operations.call(operation, request, zone=zone, gate=gate)
        finally:
            remember(injector, gate.effects)
        if trace and trace.stamped and injector.see_across and sandboxes.current() in injector.orderly:
            await injector.see_across(trace)
        written = gate.written()
    else:
        is_served = operation in OPERATIONS and isinstance(request, dict)
        written = {0: Part(operation, None, table_traits(named_table(request)))} if is_served else {}
        injector.meet(written)
        await _delay_or_fail(injector, written)
        if await injector.strikes("throttle", written):
            error = LimitExceededError if operation == "GetRecords" else ThrottledError
            raise error("Rate of requests exceeds the allowed throughput.")
        reply = await operations.call(operation, request, zone=zone)
    if await injector.strikes("error-after-write", written):
        raise _internal_error()
    return reply


class _ShutGate:
    def __init__(self, message: str) -> None:
        self._message = message
        self.effects: list[Effect] = []

    async def refusals(self, plans: Sequence[object]) -> Sequence[RequestError | None]:
        raise UnavailableError(self._message)

    async def run(self, plan: object, work: Callable[[], Awaitable[T]]) -> T:
        raise UnavailableError(self._message)

    def as_served(self, plan: Plan[T]) -> Plan[T]:
        return plan


class _Gate:
    """Decides once for a whole request, however often its parts are planned or run."""

    def __init__(self, injector: Injector, operations: Operations, operation: str) -> None:
        self._injector = injector
        self._operations = operations
        self._operation = operation
        self._plans: Sequence[object] = ()
        self._accesses: list[tuple[int, Access]] = []
        """Each part, with its plan's number. Only a SELECT has several parts to one plan."""
        self._open: dict[int, Part] = {}
        """The parts that have neither been refused nor failed, by their place in `_accesses`."""
        self._refusals: list[RequestError | None] = []
        self._hidden: Sequence[Write] = ()
        self._cut: Callable[[Any], Any] | None = None
        self.effects: list[Effect] = []

    async def refusals(self, plans: Sequence[object]) -> Sequence[RequestError | None]:
        if plans and not self._plans:
            self._plans, self._refusals = plans, [None] * len(plans)
            self._accesses = [
                (number, each) for number, plan in enumerate(plans) for each in accesses_of(plan)
            ]
            self._open = {
                place: part_of(self._operation, access) for place, (_, access) in enumerate(self._accesses)
            }
            self._injector.meet(self._open)
            await _delay_or_fail(self._injector, self._open)
            await self._throttle()
            await self._conflict()
            await self._leave_unprocessed()
            await self._hide_last_write()
            await self._cut_page()
            await self._hold_replication()
            await self._mark_for_triggers()
        return self._refusals

    async def run(self, plan: object, work: Callable[[], Awaitable[T]]) -> T:
        refusals = await self.refusals([plan])
        number = next(number for number, each in enumerate(self._plans) if each is plan)
        if refusal := refusals[number]:
            raise refusal
        try:
            return await work()
        except RequestError:
            self._open.pop(number, None)
            raise

    def as_served(self, plan: Plan[T]) -> Plan[T]:
        if self._cut is not None:
            plan = self._cut(plan)
        return PlanBefore(plan, self._hidden) if self._hidden else plan

    def written(self) -> dict[int, Part]:
        """The writes that landed, if the request succeeded."""
        return {place: part for place, part in self._open.items() if part.group == WRITES}

    async def _throttle(self) -> None:
        for rule, places in self._injector.matching("throttle", self._open):
            if (places := self._still_open(places)) and await self._injector.hits(rule):
                self._refuse(places, partial(self._throttled, rule))

    async def _conflict(self) -> None:
        for rule, places in self._injector.matching("conflict", self._open):
            if (places := self._still_open(places)) and await self._injector.hits(rule):
                self._refuse(places, lambda _: TransactionConflictError())

    async def _leave_unprocessed(self) -> None:
        for rule, places in self._injector.matching("unprocessed", self._open):
            # DynamoDB never hands a whole batch back, and a caller's loop relies on that to end.
            places = self._still_open(places)[::-1][: min(rule.entries, len(self._open) - 1)]
            if places and await self._injector.hits(rule):
                self._refuse(places, partial(self._throttled, rule))

    async def _hide_last_write(self) -> None:
        for rule, places in self._injector.matching("stale-read", self._open):
            recent, specs = self._injector.memory(rule, RecentWrites), specs_by_plan()
            readings = [
                Reading(specs.get(id(self._plans[number])), self._plans[number], access)
                for number, access in (self._accesses[place] for place in places)
                if not isinstance(access, WritePlan)
            ]
            if (hidden := recent.since_last_shown(readings)) and await self._injector.hits(rule):
                recent.forget_until(hidden[0], readings)
                self._hidden = hidden
                return

    async def _cut_page(self) -> None:
        plan = self._plans[0]
        if not isinstance(plan, cut_pages.Paged):
            return
        for rule, _ in self._injector.matching("empty-page", self._open):
            spec = specs_by_plan().get(id(plan))
            if spec is not None and cut_pages.can_empty(spec, plan) and await self._injector.hits(rule):
                self._cut = cut_pages.Emptied
                return
        for rule, _ in self._injector.matching("short-page", self._open):
            if cut_pages.can_shorten(plan, rule.entries) and await self._injector.hits(rule):
                self._cut = partial(cut_pages.shortened, entries=rule.entries)
                return

    async def _hold_replication(self) -> None:
        for rule, places in self._injector.matching("late-replication", self._open):
            members = (self._accesses[place][1].table.definition.membership for place in places)
            is_sent_on = any(member and not member.is_strong for member in members)
            if is_sent_on and (trace := traces.current()) and await self._injector.hits(rule):
                trace.held_s = rule.delay_s
                return

    async def _mark_for_triggers(self) -> None:
        for rule, places in self._injector.matching("redeliver", self._open):
            marks = [
                mark_of(access.table.name, access.key.partition, access.key.sort)
                for _, access in (self._accesses[place] for place in places)
                if isinstance(access, WritePlan) and access.table.definition.stream
            ]
            if marks and self._injector.redeliver and await self._injector.hits(rule):
                await self._injector.redeliver(marks)
                return

    def _still_open(self, places: list[int]) -> list[int]:
        return [place for place in places if place in self._open]

    def _refuse(self, places: list[int], error: Callable[[Access], RequestError]) -> None:
        for place in places:
            number, access = self._accesses[place]
            self._refusals[number] = error(access)
            del self._open[place]

    def _throttled(self, rule: Rule, access: Access) -> RequestError:
        """What the table's billing mode would give if it were out of capacity."""
        direction = Direction.WRITE if isinstance(access, WritePlan) else Direction.READ
        aimed_at = (
            one for one in access.table.definition.global_indexes if ("index", one.name) in rule.traits
        )
        lane = self._operations.throttler.lane(access.table, next(aimed_at, index_of(access)), direction)
        cause = Cause.PROVISIONED if access.table.definition.throughput else Cause.SCALING
        return throttled(self._operations.region, [Shortage(lane, cause)])


async def _delay_or_fail(injector: Injector, parts: dict[int, Part]) -> None:
    await injector.delay(parts)
    if await injector.strikes("error", parts):
        raise _internal_error()


def _internal_error() -> RequestError:
    return InternalError("Internal server error")
