"""The steps that every operation on items takes.

1. Parse the request into an *intent*, which is valid as far as can be told without its table.
2. Fit the intent to the table, giving a *plan*. Nothing has been read or written so far.
3. Run the plan against the store, metering it.
4. Shape the reply.

Tables come from a cache, so steps 2 and 3 are repeated here when the cached table turns out to be old.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol, TypeVar

from storeengine.errors import (
    IndexBehindError,
    RequestError,
    ResourceNotFoundError,
    StaleSchemaError,
    ValidationError,
)
from storeengine.items.schema import Table
from storeengine.operations.catalog import Catalog
from storeengine.operations.metering import Meter
from storeengine.operations.store import ItemStore

_MAX_RELOADS = 3

_Result_co = TypeVar("_Result_co", covariant=True)
_Plan_co = TypeVar("_Plan_co", covariant=True)
_Result = TypeVar("_Result")
_Plan = TypeVar("_Plan")


class Plan(Protocol[_Result_co]):
    @property
    def table(self) -> Table: ...

    async def run(self, store: ItemStore, meter: Meter) -> _Result_co: ...


class Intent(Protocol[_Plan_co]):
    @property
    def table_name(self) -> str: ...

    def plan(self, table: Table) -> _Plan_co:
        """Raises ValidationError if the intent does not fit the table."""


class Gate(Protocol):
    """Stands between one request's steps 2 and 3, which is where API faults act."""

    async def refusals(self, plans: Sequence[object]) -> Sequence[RequestError | None]:
        """Why each plan may not run, if it may not. Raises an error that fails the whole request.

        A request with several plans shows them all here before it runs any.
        """

    async def run(self, plan: object, work: Callable[[], Awaitable[_Result]]) -> _Result:
        """Do the plan's work, or raise its refusal."""


class Context:
    """What one request works with."""

    __slots__ = ("_reloaded", "_reloading", "catalog", "endpoint_url", "gate", "meter", "region", "store")

    def __init__(
        self, catalog: Catalog, store: ItemStore, meter: Meter, region: str, endpoint_url: str
    ) -> None:
        self.catalog = catalog
        self.store = store
        self.region = region
        self.endpoint_url = endpoint_url
        self.meter = meter
        self.gate: Gate | None = None
        self._reloaded: dict[str, Table | None] = {}
        self._reloading: asyncio.Lock | None = None

    async def perform(self, intent: Intent[Plan[_Result]]) -> _Result:
        return await self.run(intent, await self.plan(intent))

    async def plan(self, intent: Intent[_Plan]) -> _Plan:
        table = await self.catalog.table(intent.table_name)
        if table is not None and table.is_serving:
            # No node gets to correct a refusal, and the table may have been made again with other keys.
            try:
                return intent.plan(table)
            except ValidationError:
                pass
        return intent.plan(await self._reload(intent.table_name, table))

    async def announce(self, plans: Sequence[object]) -> None:
        """Call with all of a batch's plans, before running any."""
        if self.gate is not None:
            await self.gate.refusals(plans)

    def run(self, intent: Intent[Plan[_Result]], plan: Plan[_Result]) -> Awaitable[_Result]:
        if self.gate is None:
            return self._run(intent, plan)
        return self.gate.run(plan, lambda: self._run(intent, plan))

    async def _run(self, intent: Intent[Plan[_Result]], plan: Plan[_Result]) -> _Result:
        for _ in range(_MAX_RELOADS):
            try:
                return await plan.run(self.store, self.meter)
            except StaleSchemaError:
                plan = intent.plan(await self._reload(intent.table_name, plan.table))
            except IndexBehindError as error:
                raise self.meter.as_throttle(error) from error
        return await plan.run(self.store, self.meter)

    async def _reload(self, name: str, doubted: Table | None) -> Table:
        # The parts of a batch find the same table stale together. One of them asks the catalog.
        self._reloading = self._reloading or asyncio.Lock()
        async with self._reloading:
            if self._reloaded.get(name, doubted) == doubted:
                self._reloaded[name] = await self.catalog.table(name, fresh=True)
            table = self._reloaded[name]
        if table is None or not table.is_serving:
            raise ResourceNotFoundError("Requested resource not found")
        return table
