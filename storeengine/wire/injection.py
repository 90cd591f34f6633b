"""Serves a request while API faults are set, and fails it as DynamoDB would.

A request for items meets the faults once it is planned. So an invalid one is refused as ever and uses up no
count, and a refused part becomes an unprocessed entry or a cancellation reason by the usual code.
"""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast

from storeengine import traces
from storeengine.capacity.lanes import Shortage
from storeengine.capacity.limits import Cause, Direction
from storeengine.errors import (
    LimitExceededError,
    RequestError,
    ThrottledError,
    TransactionConflictError,
)
from storeengine.faults.injector import Injector
from storeengine.faults.rules import Part, Rule
from storeengine.items.schema import Index, Table
from storeengine.items.types import Document
from storeengine.operations.context import Plan
from storeengine.operations.dispatch import OPERATIONS, Operations
from storeengine.operations.metering.meter import Effect, Meter
from storeengine.operations.metering.throttles import throttled
from storeengine.operations.partiql.selects import SelectPlan
from storeengine.operations.plans.reads import GetPlan
from storeengine.operations.plans.writes import WritePlan
from storeengine.operations.queries.pages import QueryPlan, ScanPlan
from storeengine.operations.requests.parameters import table_name
from storeengine.operations.storage.store import ItemStore
from storeengine.operations.streams.stream_names import ShardIterator, StreamName
from storeengine.wire import cut_pages
from storeengine.wire.errors import InternalError
from storeengine.wire.fault_rules import ITEM_OPERATIONS, READS, WRITES, key_trait, table_traits
from storeengine.wire.stale_reads import RecentWrites, StoreBefore

T = TypeVar("T")

_TRANSACTIONAL_READS = ("TransactGetItems", "ExecuteTransaction")
_BATCHES = ("BatchGetItem", "BatchWriteItem", "BatchExecuteStatement")
_TABLE_MEMBERS: dict[str, Callable[[str], str]] = {
    "TableName": table_name,
    "ResourceArn": table_name,
    "StreamArn": lambda arn: StreamName.parse(arn).table_name,
    "ShardIterator": lambda text: ShardIterator.decode(text).stream.table_name,
}

_Access = GetPlan | WritePlan | QueryPlan | ScanPlan


async def serve_with_faults(
    injector: Injector, operations: Operations, operation: str, request: Any, zone: str | None
) -> Document:
    if operation in ITEM_OPERATIONS:
        gate = _Gate(injector, operations, operation)
        try:
            reply = await operations.call(operation, request, zone=zone, gate=gate)
        finally:
            _remember(injector, gate.effects)
        written = gate.written()
    else:
        is_served = operation in OPERATIONS and isinstance(request, dict)
        written = {0: Part(operation, None, table_traits(_named_table(request)))} if is_served else {}
        injector.meet(written)
        await _delay_or_fail(injector, written)
        if await injector.strikes("throttle", written):
            error = LimitExceededError if operation == "GetRecords" else ThrottledError
            raise error("Rate of requests exceeds the allowed throughput.")
        reply = await operations.call(operation, request, zone=zone)
    if await injector.strikes("error-after-write", written):
        raise _internal_error()
    return reply


class _Gate:
    """Decides once for a whole request, however often its parts are planned or run."""

    def __init__(self, injector: Injector, operations: Operations, operation: str) -> None:
        self._injector = injector
        self._operations = operations
        self._operation = operation
        self._plans: Sequence[object] = ()
        self._accesses: list[tuple[int, _Access]] = []
        """Each part, with its plan's number. Only a SELECT has several parts to one plan."""
        self._open: dict[int, Part] = {}
        """The parts that have neither been refused nor failed, by their place in `_accesses`."""
        self._refusals: list[RequestError | None] = []
        self._hidden: Sequence[Effect] = ()
        self._cut: Callable[[Any], Any] | None = None
        self.effects: list[Effect] = []

    async def refusals(self, plans: Sequence[object]) -> Sequence[RequestError | None]:
        if plans and not self._plans:
            self._plans, self._refusals = plans, [None] * len(plans)
            self._accesses = [(number, each) for number, plan in enumerate(plans) for each in _accesses(plan)]
            self._open = {
                place: _part(self._operation, access) for place, (_, access) in enumerate(self._accesses)
            }
            self._injector.meet(self._open)
            await _delay_or_fail(self._injector, self._open)
            await self._throttle()
            await self._conflict()
            await self._leave_unprocessed()
            await self._hide_last_write()
            await self._cut_page()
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
        return _Before(plan, self._hidden) if self._hidden else plan

    def written(self) -> dict[int, Part]:
        """The writes that landed, if the request succeeded."""
        return {place: part for place, part in self._open.items() if part.group == WRITES}

    async def _throttle(self) -> None:
        for rule, places in self._injector.matching("throttle", self._open):
            if (places := self._still_open(places)) and await self._injector.hits(rule):
                self._refuse(places, partial(self._throttled, rule))

    async def _conflict(self) -> None:
        # A plain read never conflicts: it sees the item as it was.
        reads_too = self._operation in _TRANSACTIONAL_READS
        parts = self._open if reads_too else self.written()
        for rule, places in self._injector.matching("conflict", parts):
            if (places := self._still_open(places)) and await self._injector.hits(rule):
                self._refuse(places, lambda _: TransactionConflictError())

    async def _leave_unprocessed(self) -> None:
        if self._operation not in _BATCHES:
            return
        for rule, places in self._injector.matching("unprocessed", self._open):
            if self._operation == "BatchExecuteStatement" and self._operation not in rule.operations:
                continue
            # DynamoDB never hands a whole batch back, and a caller's loop relies on that to end.
            places = self._still_open(places)[::-1][: min(rule.entries, len(self._open) - 1)]
            if places and await self._injector.hits(rule):
                self._refuse(places, partial(self._throttled, rule))

    async def _hide_last_write(self) -> None:
        if self._operation in _TRANSACTIONAL_READS:
            return
        for rule, places in self._injector.matching("stale-read", self._open):
            recent, specs = self._injector.memory(rule, RecentWrites), _specs()
            accesses = (self._accesses[place] for place in places)
            hidden = recent.last_shown_by(
                (specs.get(id(self._plans[number])), self._plans[number], access)
                for number, access in accesses
                if not isinstance(access, WritePlan)
            )
            if hidden and await self._injector.hits(rule):
                recent.forget_until(hidden)
                self._hidden = hidden
                return

    async def _cut_page(self) -> None:
        plan = self._plans[0]
        if not isinstance(plan, cut_pages.Paged):
            return
        for rule, _ in self._injector.matching("empty-page", self._open):
            spec = _specs().get(id(plan))
            if spec is not None and cut_pages.can_empty(spec, plan) and await self._injector.hits(rule):
                self._cut = cut_pages.Emptied
                return
        for rule, _ in self._injector.matching("short-page", self._open):
            if cut_pages.can_shorten(plan, rule.entries) and await self._injector.hits(rule):
                self._cut = partial(cut_pages.shortened, entries=rule.entries)
                return

    def _still_open(self, places: list[int]) -> list[int]:
        return [place for place in places if place in self._open]

    def _refuse(self, places: list[int], error: Callable[[_Access], RequestError]) -> None:
        for place in places:
            number, access = self._accesses[place]
            self._refusals[number] = error(access)
            del self._open[place]

    def _throttled(self, rule: Rule, access: _Access) -> RequestError:
        """What the table's billing mode would give if it were out of capacity."""
        direction = Direction.WRITE if isinstance(access, WritePlan) else Direction.READ
        aimed_at = (
            one for one in access.table.definition.global_indexes if ("index", one.name) in rule.traits
        )
        lane = self._operations.throttler.lane(access.table, next(aimed_at, _index(access)), direction)
        cause = Cause.PROVISIONED if access.table.definition.throughput else Cause.SCALING
        return throttled(self._operations.region, [Shortage(lane, cause)])


@dataclass(frozen=True, slots=True)
class _Before:
    plan: Plan[Any]
    hidden: Sequence[Effect]

    @property
    def table(self) -> Table:
        return self.plan.table

    async def run(self, store: ItemStore, meter: Meter) -> Any:
        return await self.plan.run(cast("ItemStore", StoreBefore(store, self.hidden)), meter)


def _remember(injector: Injector, effects: Sequence[Effect]) -> None:
    for rule in injector.rules:
        if rule.kind == "stale-read":
            table = dict(rule.traits).get("table")
            if own := [effect for effect in effects if table in (None, effect.table.name)]:
                injector.memory(rule, RecentWrites).note(own)


def _specs() -> dict[int, Any]:
    """By the identity of their plans."""
    return {id(plan): spec for spec, plan in trace.planned.values()} if (trace := traces.current()) else {}


async def _delay_or_fail(injector: Injector, parts: dict[int, Part]) -> None:
    await injector.delay(parts)
    if await injector.strikes("error", parts):
        raise _internal_error()


def _internal_error() -> RequestError:
    return InternalError("Internal server error")


def _accesses(plan: object) -> Iterator[_Access]:
    if isinstance(plan, SelectPlan):
        yield from plan.reads.values()
    elif isinstance(plan, _Access):
        yield plan
    else:
        raise TypeError(f"Faults cannot tell what a {type(plan).__name__} touches")


def _index(access: _Access) -> Index | None:
    return access.reader.source.index if isinstance(access, QueryPlan | ScanPlan) else None


def _part(operation: str, access: _Access) -> Part:
    table: Table = access.table
    values: tuple[bytes, ...] = ()
    if isinstance(access, GetPlan | WritePlan):
        values = (access.key.partition, access.key.sort)
    elif isinstance(access, QueryPlan) and _index(access) is None:
        values = (access.partition,)
    pairs = zip(table.definition.keys.attributes, values, strict=False)
    key = frozenset(key_trait(attribute.name, attribute.type, value) for attribute, value in pairs)
    is_write = isinstance(access, WritePlan)
    # A global index that is short of capacity holds back every write to its table.
    indexes = table.definition.global_indexes if is_write else [_index(access)]
    traits = table_traits(table.name) | key | {("index", index.name) for index in indexes if index}
    return Part(operation, WRITES if is_write else READS, traits)


def _named_table(request: Document) -> str | None:
    """The table of a request that is not for items, and that has not been validated."""
    for member, read_name in _TABLE_MEMBERS.items():
        if isinstance(request.get(member), str):
            with suppress(RequestError):
                return read_name(request[member])
    return None
