"""The way in to every operation."""

import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from copy import copy
from typing import Self, TypeVar

from storeengine import regions, traces
from storeengine.capacity.throttler import Throttler
from storeengine.errors import IndexBehindError, SerializationError, UnknownOperationError, ValidationError
from storeengine.items.types import Document
from storeengine.nodes.memory import MemoryBudget
from storeengine.operations import tables
from storeengine.operations.backups import lifecycle as backups
from storeengine.operations.backups import moments
from storeengine.operations.catalogs.limited_tables import LimitedCatalog
from storeengine.operations.catalogs.tables import Catalog
from storeengine.operations.context import Context, Gate
from storeengine.operations.items import batches, single_items
from storeengine.operations.metering.meter import Meter
from storeengine.operations.partiql import statements
from storeengine.operations.plans.admission import Admission, Ticket
from storeengine.operations.plans.editing import EditSpec
from storeengine.operations.queries import pages
from storeengine.operations.requests import parameters, unsupported
from storeengine.operations.requests.shapes import quote
from storeengine.operations.scaling import replicas as replica_scaling
from storeengine.operations.storage.store import Stores
from storeengine.operations.streams import stream_calls
from storeengine.operations.transactions import transact_items

T = TypeVar("T")

OPERATIONS = (
    tables.OPERATIONS
    | single_items.OPERATIONS
    | pages.OPERATIONS
    | batches.OPERATIONS
    | transact_items.OPERATIONS
    | statements.OPERATIONS
    | stream_calls.OPERATIONS
    | backups.OPERATIONS
    | moments.OPERATIONS
    | replica_scaling.OPERATIONS
)


class Operations:
    """Serves requests given as DynamoDB's JSON. Every refusal is a RequestError."""

    def __init__(
        self,
        catalog: Catalog,
        stores: Stores,
        *,
        region: str,
        endpoint_url: str = "http://127.0.0.1:8000",
        admission: Admission | None = None,
        packs_items: bool = False,
    ) -> None:
        """With `packs_items`, replies are fit only to be written as JSON."""
        self._admission = admission or Admission(MemoryBudget())
        self._packs_items = packs_items
        self._catalog = catalog
        self._stores = stores
        self.home_region = region
        self._endpoint_url = endpoint_url
        self.throttler = Throttler(time.monotonic)

    @property
    def region(self) -> str:
        """The current one's name."""
        return regions.current() or self.home_region

    def limited_to(self, tables: frozenset[str]) -> Self:
        """The same operations, for a caller to whom other tables are closed."""
        limited = copy(self)
        limited._catalog = LimitedCatalog(self._catalog, tables)
        return limited

    def over(self, stores: Stores) -> Self:
        """The same operations on other storage, such as that of a past moment."""
        other = copy(self)
        other._stores = stores
        return other

    async def call(
        self, operation: str, request: Document, *, zone: str | None = None, gate: Gate | None = None
    ) -> Document:
        """Serve one request, acting from `zone` or else from any zone that works."""
        serve = OPERATIONS.get(operation)
        if serve is None:
            if operation in unsupported.OPERATIONS:
                raise unsupported.refusal(operation, request if isinstance(request, dict) else {})
            raise UnknownOperationError(f"DynamoDB has no operation {quote(operation)}")
        if not isinstance(request, dict):
            raise SerializationError("The request must be a JSON object")
        unsupported.refuse_parameters(operation, request)
        context = self._context(zone)
        if gate is not None:
            context.gate, context.meter.effects = gate, gate.effects
        if (trace := traces.current()) is not None:
            trace.meter, context.planned = context.meter, trace.planned
        try:
            return await serve(context, request)
        except IndexBehindError as error:
            raise context.meter.as_throttle(error) from error
        finally:
            context.close()

    async def replace_if_unchanged(
        self,
        table_name: str,
        key: Document,
        expected: Document | None,
        item: Document | None,
        *,
        zone: str | None = None,
    ) -> None:
        """Put `item`, or delete if it is None, only if the stored item equals `expected` (None: absent).

        Otherwise raises ConditionFailedError, with the current item, if there is one, in `fields["Item"]`.
        """
        spec = EditSpec(parameters.table_name(table_name), key, expected, item)
        await self.serve(lambda context: context.perform(spec), zone=zone)

    async def serve(self, work: Callable[[Context], Awaitable[T]], *, zone: str | None = None) -> T:
        """Serve a request that is not one of DynamoDB's."""
        context = self._context(zone)
        with closing(context):
            return await work(context)

    def _context(self, zone: str | None) -> Context:
        if zone is not None and zone not in self._stores.zones:
            zones = ", ".join(self._stores.zones)
            raise ValidationError(f"There is no zone {quote(zone)}. The zones are: {zones}")
        region = regions.current() or self.home_region
        meter = Meter(self.throttler, region)
        context = Context(self._catalog, self._stores.acting_from(zone), meter, region, self._endpoint_url)
        context.home_region = self.home_region
        context.ticket, context.packs_items = Ticket(self._admission, self._stores, zone), self._packs_items
        return context
