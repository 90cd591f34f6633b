"""The steps that every operation on items takes.

1. Parse the request into a *spec*, which is valid as far as can be told without its table.
2. Fit the spec to the table, giving a *plan*. Nothing has been read or written so far.
3. Wait for memory if the plan may need much. Run it against the store, metering it.
4. Shape the reply.

Tables come from a cache, so steps 2 and 3 are repeated here when the cached table turns out to be old.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextlib import nullcontext
from typing import Protocol, TypeVar

import orjson

from storeengine.errors import (
    IndexBehindError,
    MissingTableError,
    RequestError,
    StaleSchemaError,
    ValidationError,
)
from storeengine.items.schema import Table, TableDefinition
from storeengine.items.types import Item
from storeengine.nodes.memory import SHARE_BYTES, SMALL_BYTES
from storeengine.nodes.weight_calls import Weight
from storeengine.operations.catalogs.tables import Catalog
from storeengine.operations.metering.meter import Effect, Meter
from storeengine.operations.plans.admission import FIRST_GUESS_BYTES, Ticket
from storeengine.operations.plans.reads import GetPlan
from storeengine.operations.plans.writes import WritePlan
from storeengine.operations.storage.store import ItemStore

_MAX_RELOADS = 3

_Result_co = TypeVar("_Result_co", covariant=True)
_Plan_co = TypeVar("_Plan_co", covariant=True)
_Result = TypeVar("_Result")
_Plan = TypeVar("_Plan")


class Plan(Protocol[_Result_co]):
    @property
    def table(self) -> Table: ...

    async def run(self, store: ItemStore, meter: Meter) -> _Result_co: ...


class Spec(Protocol[_Plan_co]):
    @property
    def table_name(self) -> str: ...

    def plan(self, table: Table) -> _Plan_co:
        """Raises ValidationError if the spec does not fit the table."""


class Gate(Protocol):
    """Stands between one request's steps 2 and 3, which is where API faults act."""

    effects: list[Effect]
    """What the request has changed so far."""

    async def refusals(self, plans: Sequence[object]) -> Sequence[RequestError | None]:
        """Why each plan may not run, if it may not. Raises an error that fails the whole request.

        A request with several plans shows them all here before it runs any.
        """

    async def run(self, plan: object, work: Callable[[], Awaitable[_Result]]) -> _Result:
        """Do the plan's work, or raise its refusal."""

    def as_served(self, plan: Plan[_Result]) -> Plan[_Result]:
        """What the work is to run in the plan's place."""


class Context:
    """What one request works with. Without a `ticket` it never waits for memory."""

    __slots__ = (
        "_reloaded",
        "_reloading",
        "_turns",
        "catalog",
        "endpoint_url",
        "expected",
        "gate",
        "home_region",
        "meter",
        "packs_items",
        "planned",
        "region",
        "store",
        "ticket",
    )

    def __init__(
        self, catalog: Catalog, store: ItemStore, meter: Meter, region: str, endpoint_url: str
    ) -> None:
        self.ticket: Ticket | None = None
        self.packs_items = False
        self.expected: TableDefinition | None = None
        """If it is set, a table that is defined otherwise by now is not changed."""
        self.catalog = catalog
        self.store = store
        self.region = self.home_region = region
        self.endpoint_url = endpoint_url
        self.meter = meter
        self.gate: Gate | None = None
        self.planned: dict[int, tuple[object, object]] | None = None
        """The trace's, if the request has one."""
        self._reloaded: dict[str, Table | None] = {}
        self._reloading: asyncio.Lock | None = None
        self._turns: asyncio.Semaphore | None = None

    def close(self) -> None:
        self.meter.close()
        if self.ticket is not None:
            self.ticket.close()

    async def perform(self, spec: Spec[Plan[_Result]]) -> _Result:
        return await self.run(spec, await self.plan(spec))

    async def plan(self, spec: Spec[_Plan]) -> _Plan:
        table = await self.catalog.table(spec.table_name)
        plan = None
        if table is not None and table.takes_requests:
            # No node gets to correct a refusal, and the table may have been made again with other keys.
            try:  # noqa: SIM105
                plan = spec.plan(table)
            except ValidationError:
                pass
        if plan is None:
            plan = spec.plan(await self._reload(spec.table_name, table))
        if self.planned is not None:
            self.planned[id(spec)] = spec, plan
        return plan

    async def admit_batch(self, plans: Sequence[GetPlan | WritePlan]) -> list[Weight | None]:
        """Call with all of a batch's plans, before running any. Returns what is known of their items."""
        if self.gate is not None:
            await self.gate.refusals(plans)
        weights = await self.weigh(plans)
        if self.ticket is not None and plans:
            size_bytes = self.ticket.need(plans, weights)
            await self._hold(self.ticket, plans[0].table, size_bytes)
            if size_bytes > SHARE_BYTES and isinstance(plans[0], WritePlan):
                self._turns = asyncio.Semaphore(max(1, len(plans) * SHARE_BYTES // size_bytes))
        return weights

    async def weigh(self, plans: Sequence[GetPlan | WritePlan], *, must: bool = False) -> list[Weight | None]:
        """The weights of the plans' items, for `admit`. They may be left unknown unless it `must`."""
        return [None] * len(plans) if self.ticket is None else await self.ticket.weigh(plans, must=must)

    async def admit(self, plans: Sequence[GetPlan | WritePlan], weights: Sequence[Weight | None]) -> None:
        """Wait for the memory that all of these plans need."""
        if self.ticket is not None and plans:
            await self._hold(self.ticket, plans[0].table, self.ticket.need(plans, weights))

    async def admit_as_usual(self, kind: Hashable, table: Table) -> None:
        """Wait for as much memory as such work has needed lately, according to `note`."""
        if (ticket := self.ticket) is not None:
            usual_bytes = ticket.admission.usual_bytes.get((kind, table.id), FIRST_GUESS_BYTES)
            is_in_doubt = usual_bytes <= SMALL_BYTES and not ticket.may_guess((kind, table.id))
            await self._hold(ticket, table, FIRST_GUESS_BYTES if is_in_doubt else usual_bytes)

    def note(self, kind: Hashable, table: Table, size_bytes: int) -> None:
        if self.ticket is not None:
            self.ticket.admission.note((kind, table.id), size_bytes)

    def packed(self, item: Item) -> Item | orjson.Fragment:
        """An item for a reply that holds many. Decoded, it can take a hundred times its size."""
        return orjson.Fragment(orjson.dumps(item)) if self.packs_items else item

    def run(self, spec: Spec[Plan[_Result]], plan: Plan[_Result]) -> Awaitable[_Result]:
        run = self._run if self._turns is None else self._run_in_turn
        if self.gate is None:
            return run(spec, plan)
        return self.gate.run(plan, lambda: run(spec, plan))

    async def _run_in_turn(self, spec: Spec[Plan[_Result]], plan: Plan[_Result]) -> _Result:
        """The writes of a batch that is larger than its hold take turns, each with its own deadline."""
        async with self._turns or nullcontext():
            if self.ticket is not None:
                self.store = self.ticket.stores.acting_from(self.ticket.zone)
            return await self._run(spec, plan)

    async def _run(self, spec: Spec[Plan[_Result]], plan: Plan[_Result]) -> _Result:
        ticket, kind = self.ticket, (type(plan), plan.table.id)
        usual_bytes = None
        if ticket is not None and not ticket.is_admitted:
            # This is `admit_as_usual`, without its cost to the many requests that are small.
            usual_bytes = ticket.admission.usual_bytes.get(kind, FIRST_GUESS_BYTES)
            if usual_bytes > SMALL_BYTES:
                await self._hold(ticket, plan.table, usual_bytes)
            elif not ticket.may_guess(kind):
                await self._admit_in_doubt(ticket, plan)
        try:
            for _ in range(_MAX_RELOADS):
                try:
                    served = plan if self.gate is None else self.gate.as_served(plan)
                    return await served.run(self.store, self.meter)
                except StaleSchemaError:
                    plan = spec.plan(await self._reload(spec.table_name, plan.table))
                except IndexBehindError as error:
                    raise self.meter.as_throttle(error) from error
            return await plan.run(self.store, self.meter)
        finally:
            size_bytes = self.meter.handled_bytes
            if (
                usual_bytes is not None
                and size_bytes is not None
                and max(usual_bytes, size_bytes) > SMALL_BYTES
            ):
                self.note(kind[0], plan.table, size_bytes)

    async def _admit_in_doubt(self, ticket: Ticket, plan: Plan[object]) -> None:
        if isinstance(plan, GetPlan | WritePlan):
            await self.admit([plan], await ticket.weigh([plan], must=True))
        else:
            await self._hold(ticket, plan.table, FIRST_GUESS_BYTES)

    async def _hold(self, ticket: Ticket, table: Table, size_bytes: int) -> None:
        if await ticket.hold(table, size_bytes):
            # Its deadline is for the work, not for the wait.
            self.store = ticket.stores.acting_from(ticket.zone)

    async def _reload(self, name: str, doubted: Table | None) -> Table:
        # The parts of a batch find the same table stale together. One of them asks the catalog.
        self._reloading = self._reloading or asyncio.Lock()
        async with self._reloading:
            if self._reloaded.get(name, doubted) == doubted:
                self._reloaded[name] = await self.catalog.table(name, fresh=True)
            table = self._reloaded[name]
        if table is None or not table.takes_requests:
            raise MissingTableError(name)
        return table
