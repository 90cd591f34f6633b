"""A SELECT on its own: gets and queries where the WHERE clause names the partitions, or else a scan.

The whole clause is the filter of whatever is read, so the choice of reads changes only the cost.
"""

from dataclasses import dataclass, replace
from typing import TypeAlias

from storeengine.errors import RequestError, ValidationError
from storeengine.expressions import Condition, Projection, tree
from storeengine.expressions.partiql import Select
from storeengine.expressions.partiql.key_choices import key_choices, negates
from storeengine.items.schema import Table
from storeengine.items.types import Item
from storeengine.operations.metering.meter import Meter
from storeengine.operations.partiql.cursors import INVALID_TOKEN, Cursor
from storeengine.operations.partiql.items import check_index_kind
from storeengine.operations.partiql.spans import Span, arrange, spans_of
from storeengine.operations.plans.reads import GetPlan, GetSpec, View
from storeengine.operations.queries.key_conditions import resume
from storeengine.operations.queries.page_reader import MAX_PAGE_BYTES, Page, PageReader
from storeengine.operations.queries.pages import Paging, QueryPlan, ScanPlan, ScanSpec
from storeengine.operations.queries.sources import Source
from storeengine.operations.requests.parameters import invalid
from storeengine.operations.storage.store import ItemStore

_Read: TypeAlias = GetPlan | QueryPlan | ScanPlan


@dataclass(frozen=True, slots=True)
class Selection:
    """One page of results. `cursor` is set if there may be more."""

    items: list[Item]
    cursor: Cursor | None
    last_key: Item | None


@dataclass(frozen=True, slots=True)
class SelectPlan:
    """`reads` are those still to do, by number. They share one page, and each is charged by itself."""

    table: Table
    statement: Select
    paging: Paging
    reader: PageReader
    reads: dict[int, _Read]

    async def run(self, store: ItemStore, meter: Meter) -> Selection:
        pages: list[Page] = []
        limit, room_bytes = self.paging.limit, MAX_PAGE_BYTES
        for number, read in self.reads.items():
            if limit == 0 or room_bytes <= 0:
                return self._selection(pages, Cursor(number))
            try:
                page = await _read(read, store, meter, limit, room_bytes)
            except RequestError:
                if not pages:
                    raise
                # Were this an error, a statement that throttles itself would start over for ever.
                return self._selection(pages, Cursor(number))
            pages.append(page)
            if page.last_key is not None and not _is_finished(read, page.last_key):
                return self._selection(pages, Cursor(number, page.last_key))
            limit = limit and limit - len(page.items)
            room_bytes -= sum(item.size for item in page.items)
        return self._selection(pages, None)

    def _selection(self, pages: list[Page], cursor: Cursor | None) -> Selection:
        read = [item for page in pages for item in page.items]
        matches = self.paging.reply(Page(read, None, self.reader.shown_names))["Items"]
        last_key = None
        if cursor is not None:
            last_key = cursor.after or (self.reader.source.cursor(read[-1].decode()) if read else None)
        return Selection([self.statement.show(item) for item in matches], cursor, last_key)


@dataclass(frozen=True, slots=True)
class SelectSpec:
    table_name: str
    statement: Select
    consistent: bool
    limit: int | None
    cursor: Cursor

    def plan(self, table: Table) -> SelectPlan:
        self._check_index(table)
        paging = self._paging()
        reader = paging.reader(table)
        reads = dict(enumerate(self._reads(reader, paging)))
        first = self.cursor.read_number
        if first not in reads:
            raise ValidationError(INVALID_TOKEN)
        reads[first] = _resumed(reads[first], self.cursor.after)
        left = {number: read for number, read in reads.items() if number >= first}
        return SelectPlan(table, self.statement, paging, reader, left)

    def _check_index(self, table: Table) -> None:
        """Query and Scan refuse the same, in other words."""
        if self.statement.index is None:
            return
        index = {each.name: each for each in table.definition.live_indexes}.get(self.statement.index)
        if index is None:
            raise ValidationError("The table does not have the specified index")
        check_index_kind(index)
        if index.is_global and self.consistent:
            raise ValidationError("Strongly consistent read is not supported on Global Secondary Indexes")

    def _paging(self) -> Paging:
        columns, where = self.statement.columns, self.statement.where
        # Whole attributes, as columns may overlap and must keep their lists' indexes.
        attributes = dict.fromkeys(tree.Path(path.attribute) for path in (columns or {}).values())
        return Paging(
            View(self.consistent, Projection(attributes) if attributes else None),
            limit=self.limit,
            filter=None if where is None else Condition(where),
            index_name=self.statement.index,
            filters_entries=True,
        )

    def _reads(self, reader: PageReader, paging: Paging) -> list[_Read]:
        source, where, order = reader.source, self.statement.where, self.statement.order
        keys = source.keys
        sort = [key.name for key in keys.sort]
        choices = key_choices(where, [key.name for key in keys.partition], sort)
        if where is not None and choices is not None:
            # DynamoDB lets a filter pass if it is inside the branches of an OR that holds the keys too.
            if not isinstance(where, tree.Or):
                _check_filter(source, Condition(where))
            spans = spans_of(source, choices, may_overlap=negates(where, sort))
            spans, forward = arrange(keys, spans, order)
            return [self._span_read(reader, span, forward=forward) for span in spans]
        if not order:
            return [ScanSpec(self.table_name, paging).plan(source.table)]
        if where is None:
            raise ValidationError("Must have WHERE clause in the statement when using ORDER BY clause.")
        raise ValidationError(
            "Must have at least one non-optional hash key condition in WHERE clause when using ORDER BY "
            "clause."
        )

    def _span_read(self, reader: PageReader, span: Span, *, forward: bool) -> _Read:
        source = reader.source
        if source.index is None and len(span.fixed) == len(source.keys.attributes):
            return GetSpec(self.table_name, span.fixed, View(self.consistent, None)).plan(source.table)
        return QueryPlan(source.table, reader, span.partition, span.interval, forward)


def _check_filter(source: Source, condition: Condition) -> None:
    if source.index is not None and (missing := source.lacks(sorted(condition.attributes))):
        raise invalid(
            f"Secondary index {source.index.name} does not project one or more filter attributes: "
            f"[{', '.join(missing)}]"
        )


def _is_finished(read: _Read, last_key: Item) -> bool:
    """Whether a full page ends on the very bound of its query. Unlike a Query, it then has no token."""
    if not isinstance(read, QueryPlan) or read.reader.source.index is not None:
        return False
    left = resume(read.partition, read.interval, read.reader.source.position(last_key), forward=read.forward)
    return left.high is not None and left.high <= left.low


def _resumed(read: _Read, after: Item | None) -> _Read:
    if after is None:
        return read
    if isinstance(read, GetPlan):
        raise ValidationError(INVALID_TOKEN)
    try:
        start = read.reader.source.position(after)
        if isinstance(read, ScanPlan):
            return replace(read, after=start)
        return replace(read, interval=resume(read.partition, read.interval, start, forward=read.forward))
    except ValidationError as error:
        raise ValidationError(INVALID_TOKEN) from error


async def _read(read: _Read, store: ItemStore, meter: Meter, limit: int | None, room_bytes: int) -> Page:
    if isinstance(read, GetPlan):
        stored = await read.run(store, meter)
        return Page([] if stored is None else [stored], None)
    reader = replace(read.reader, limit=limit, max_bytes=room_bytes)
    return await replace(read, reader=reader).run(store, meter)
