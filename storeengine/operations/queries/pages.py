"""Query and Scan: both read one page of items, then filter and project it."""

from dataclasses import dataclass, replace
from typing import Self

from storeengine.errors import ValidationError
from storeengine.expressions import Condition, KeyTerm
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.types import Document, Item
from storeengine.items.values import parse_item
from storeengine.operations.context import Context
from storeengine.operations.legacy.parameters import EitherParameters
from storeengine.operations.metering.meter import Meter
from storeengine.operations.operation import Operation, TableOperation
from storeengine.operations.plans.reads import View
from storeengine.operations.queries.key_conditions import resume, select_keys
from storeengine.operations.queries.page_reader import Entries, Page, PageReader
from storeengine.operations.queries.sources import Source
from storeengine.operations.requests.parameters import NAME, RETURN_CONSUMED_CAPACITY, Expressions, invalid
from storeengine.operations.requests.shapes import Attributes, Boolean, Choice, Integer, Shape, Structure
from storeengine.operations.storage.rows import is_in_segment
from storeengine.operations.storage.store import WHOLE_RING, ItemStore, Segment, SortInterval

MAX_SEGMENTS = 1_000_000

_QUERY_EXPRESSIONS = EitherParameters(
    "ProjectionExpression", "FilterExpression", "KeyConditionExpression", legacy_filter="QueryFilter"
)
_SCAN_EXPRESSIONS = EitherParameters("ProjectionExpression", "FilterExpression", legacy_filter="ScanFilter")
_PAGE_MEMBERS: dict[str, Shape] = {
    "ReturnConsumedCapacity": RETURN_CONSUMED_CAPACITY,
    "Select": Choice(("SPECIFIC_ATTRIBUTES", "COUNT", "ALL_ATTRIBUTES", "ALL_PROJECTED_ATTRIBUTES")),
    "IndexName": NAME,
    "ConsistentRead": Boolean(),
    "ExclusiveStartKey": Attributes(),
}
_QUERY = Structure(
    {
        **_PAGE_MEMBERS,
        "Limit": Integer(minimum=1, terse=True),
        "ScanIndexForward": Boolean(),
        **_QUERY_EXPRESSIONS.shapes,
    }
)
_SCAN = Structure(
    {
        **_PAGE_MEMBERS,
        "TotalSegments": Integer(minimum=1, maximum=MAX_SEGMENTS),
        "Segment": Integer(minimum=0, maximum=MAX_SEGMENTS - 1),
        "Limit": Integer(minimum=1),
        **_SCAN_EXPRESSIONS.shapes,
    }
)
_INVALID_START = "The provided starting key is invalid"


@dataclass(frozen=True, slots=True)
class Paging:
    """What Query and Scan have in common: where a page starts and ends, and what is shown of it.

    Without a projection an index shows what it holds, unless `whole_items` asks for every attribute.
    """

    view: View
    start: Item | None = None
    limit: int | None = None
    filter: Condition | None = None
    count_only: bool = False
    index_name: str | None = None
    whole_items: bool = False
    filters_entries: bool = False
    """Whether the filter must make do with what a local index holds, as PartiQL's must."""

    @classmethod
    def parse(cls, request: Document, expressions: Expressions) -> Self:
        _check_select(request, projects=expressions.projection is not None)
        start = request.get("ExclusiveStartKey")
        try:
            start = None if start is None else parse_item(start)
        except ValidationError as error:
            raise _invalid_start(error.message) from error
        return cls(
            View(bool(request.get("ConsistentRead")), expressions.projection),
            start,
            request.get("Limit"),
            expressions.condition,
            count_only=request.get("Select") == "COUNT",
            index_name=request.get("IndexName"),
            whole_items=request.get("Select") == "ALL_ATTRIBUTES",
        )

    def reader(self, table: Table) -> PageReader:
        source = Source.of(table, self.index_name)
        if source.index is None:
            return PageReader(source, self.view.consistent, self.limit)
        if source.index.is_global and self.view.consistent:
            raise ValidationError("Consistent reads are not supported on global secondary indexes")
        projection = self.view.projection
        fetches = source.must_fetch(
            whole=self.whole_items,
            shown=[path.attribute for path in projection.paths] if projection else (),
            filtered=self.filter.attributes if self.filter and not self.filters_entries else (),
        )
        hides = fetches and projection is None and not self.whole_items
        return PageReader(
            source, self.view.consistent, self.limit, fetches, source.held_names if hides else None
        )

    def start_key(self, source: Source) -> ItemKey | None:
        try:
            return None if self.start is None else source.position(self.start)
        except ValidationError as error:
            raise _invalid_start(error.message) from error

    def reply(self, page: Page) -> Document:
        reply: Document = {"Count": len(page.items), "ScannedCount": len(page.items)}
        if self.filter is not None or not self.count_only:
            items = [stored.decode() for stored in page.items]
            if self.filter is not None:
                items = [item for item in items if self.filter.matches(item)]
                reply["Count"] = len(items)
            if (names := page.shown_names) is not None:
                items = [{name: value for name, value in item.items() if name in names} for item in items]
            if not self.count_only:
                reply["Items"] = [self.view.show(item) for item in items]
        if page.last_key is not None:
            reply["LastEvaluatedKey"] = page.last_key
        return reply


@dataclass(frozen=True, slots=True)
class QueryPlan:
    table: Table
    reader: PageReader
    partition: bytes
    interval: SortInterval
    forward: bool

    async def run(self, store: ItemStore, meter: Meter) -> Page:
        entries = self.entries(store)
        return await self.reader.read(
            store, meter, entries, self.partition, self.covers, forward=self.forward
        )

    def entries(self, store: ItemStore) -> Entries:
        return store.query(
            self.table,
            self.partition,
            self.interval,
            forward=self.forward,
            consistent=self.reader.consistent,
            wanted=self.reader.limit,
            index=self.reader.source.index,
        )

    def covers(self, key: ItemKey) -> bool:
        return key.partition == self.partition and key.sort in self.interval


@dataclass(frozen=True, slots=True)
class QuerySpec:
    """`filter_name` is what an error calls the filter."""

    table_name: str
    terms: tuple[KeyTerm, ...]
    forward: bool
    paging: Paging
    filter_name: str = "Filter Expression"

    def plan(self, table: Table) -> QueryPlan:
        paging = self.paging
        reader = paging.reader(table)
        source = reader.source
        if paging.start is not None and paging.start.keys() != set(source.cursor_names):
            raise ValidationError(_INVALID_START)
        start = paging.start_key(source)
        partition, interval = select_keys(source, self.terms)
        if start is not None:
            interval = resume(partition, interval, start, forward=self.forward)
        if paging.filter is not None:
            self._check_filter(source, paging.filter.attributes)
        return QueryPlan(table, reader, partition, interval, self.forward)

    def _check_filter(self, source: Source, names: frozenset[str]) -> None:
        for attribute in source.keys.attributes:
            if attribute.name in names:
                raise ValidationError(
                    f"{self.filter_name} can only contain non-primary key attributes: "
                    f"Primary key attribute: {attribute.name}"
                )
        if source.index is not None and source.index.is_global and (lacking := source.lacks(sorted(names))):
            raise invalid(
                f"Secondary index {source.index.name} does not project one or more filter attributes: "
                f"[{', '.join(lacking)}]"
            )


@dataclass(frozen=True, slots=True)
class ScanPlan:
    table: Table
    reader: PageReader
    after: ItemKey | None
    segment: Segment

    async def run(self, store: ItemStore, meter: Meter) -> Page:
        return await self.reader.read(store, meter, self.entries(store), None, self.covers)

    def entries(self, store: ItemStore) -> Entries:
        return store.scan(
            self.table,
            self.after,
            consistent=self.reader.consistent,
            wanted=self.reader.limit,
            index=self.reader.source.index,
            segment=self.segment,
        )

    def covers(self, key: ItemKey) -> bool:
        return self.reader.source.is_ahead(key, self.after, self.segment)


@dataclass(frozen=True, slots=True)
class ScanSpec:
    table_name: str
    paging: Paging
    segment: Segment = WHOLE_RING

    def plan(self, table: Table) -> ScanPlan:
        reader = self.paging.reader(table)
        after = self.paging.start_key(reader.source)
        if after is not None and not is_in_segment(table, reader.source.index, after, self.segment):
            raise _invalid_start(
                "Invalid ExclusiveStartKey. Please use ExclusiveStartKey with correct Segment. "
                f"TotalSegments: {self.segment.total} Segment: {self.segment.number}"
            )
        return ScanPlan(table, reader, after, self.segment)


def parse_search(operation: str, name: str, request: Document) -> QuerySpec | ScanSpec:
    """A Query or a Scan, for those who read its pages themselves."""
    shape, parse = (_QUERY, _query_spec) if operation == "Query" else (_SCAN, _scan_spec)
    shape.validate(request)
    return parse(name, request)


def _query_spec(name: str, request: Document) -> QuerySpec:
    expressions = _QUERY_EXPRESSIONS.parse(request)
    if expressions.key_terms is None:
        raise ValidationError(
            "Either the KeyConditions or KeyConditionExpression parameter must be specified in the request."
        )
    paging = Paging.parse(request, expressions)
    forward = request.get("ScanIndexForward") is not False
    spec = QuerySpec(name, expressions.key_terms, forward, paging)
    return replace(spec, filter_name="QueryFilter") if request.get("QueryFilter") else spec


def _scan_spec(name: str, request: Document) -> ScanSpec:
    return ScanSpec(name, Paging.parse(request, _SCAN_EXPRESSIONS.parse(request)), _segment(request))


async def _query(context: Context, name: str, request: Document) -> Document:
    spec = _query_spec(name, request)
    return context.meter.report(request, spec.paging.reply(await context.perform(spec)))


async def _scan(context: Context, name: str, request: Document) -> Document:
    spec = _scan_spec(name, request)
    return context.meter.report(request, spec.paging.reply(await context.perform(spec)))


def _segment(request: Document) -> Segment:
    number, total = request.get("Segment"), request.get("TotalSegments")
    if number is None and total is None:
        return WHOLE_RING
    if total is None:
        raise ValidationError(
            "The TotalSegments parameter is required but was not present in the request when Segment "
            "parameter is present"
        )
    if number is None:
        raise ValidationError(
            "The Segment parameter is required but was not present in the request when parameter "
            "TotalSegments is present"
        )
    if number >= total:
        raise ValidationError(
            "The Segment parameter is zero-based and must be less than parameter TotalSegments: "
            f"Segment: {number} is not less than TotalSegments: {total}"
        )
    return Segment(number, total)


def _check_select(request: Document, *, projects: bool) -> None:
    select = request.get("Select")
    if select == "SPECIFIC_ATTRIBUTES":
        if not projects:
            raise ValidationError(
                "Must specify the AttributesToGet or ProjectionExpression when choosing to get "
                "SPECIFIC_ATTRIBUTES"
            )
    elif select is not None and projects:
        chosen = "only the Count" if select == "COUNT" else select
        given = "AttributesToGet" if request.get("AttributesToGet") else "ProjectionExpression"
        raise ValidationError(f"Cannot specify the {given} when choosing to get {chosen}")
    elif select == "ALL_PROJECTED_ATTRIBUTES" and request.get("IndexName") is None:
        # DynamoDB says "Querying" of a Scan too.
        raise ValidationError("ALL_PROJECTED_ATTRIBUTES can be used only when Querying using an IndexName")


def _invalid_start(cause: str) -> ValidationError:
    return ValidationError(f"{_INVALID_START}: {cause}")


OPERATIONS: dict[str, Operation] = {
    "Query": TableOperation(_QUERY, _query),
    "Scan": TableOperation(_SCAN, _scan),
}
