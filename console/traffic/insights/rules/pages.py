"""Scans, filters and cursors. These go by the exact counts, so sampling changes nothing."""

from collections.abc import Iterator

from console.traffic.insights.rules.insight import Insight, counted, percent
from console.traffic.insights.rules.observed import Observed
from console.traffic.model.counts import Counts
from console.traffic.model.patterns import Part
from storeengine.capacity.limits import Direction
from storeengine.capacity.units import read_units

_MAX_PEEK_ITEMS = 100
_MIN_DISCARDED_ITEMS = 20
_MIN_DISCARDED_EACH_CALL = 10
_MIN_CUT_PAGES_WHILE_BUSY = 3
_INDEX_COSTS = "A new index adds to the price of writes and of storage, which the saving leaves out."


def scans(observed: Observed) -> Iterator[Insight]:
    for seen, part in observed.doing("scan"):
        counts = seen.counts
        if not (units := counts.total(Direction.READ)) or _is_peek(part, counts):
            continue
        price = "The price grows with the table, whatever is returned."
        if part.filter:
            fix = (
                f"Query an index whose key holds what the filter tests ({part.filter}). "
                "If few items can match, give the index's key to those alone."
            )
        else:
            fix = (
                "If the application needs only some of the items, Query them by a key or an index. "
                "If it needs a total, keep that in an item. If it needs them all, scan seldom or export."
            )
        yield Insight(
            kind="scan",
            title=f"A Scan reads through the {'index' if part.index else 'table'}",
            table=part.table,
            index=part.index,
            patterns=[seen.id],
            evidence=f"{_reading(counts)} That took {counted(units, 'read unit')}, "
            f"{percent(units, _read_units_of(observed, part.table))} of the table's.",
            price=f"{price} {_INDEX_COSTS}" if part.filter else price,
            fix=fix,
            usd=observed.read_usd(part, units),
            saving_usd=observed.read_usd(part, _avoidable_units(part, counts)) if part.filter else None,
        )


def filters(observed: Observed) -> Iterator[Insight]:
    """A Scan's filter is part of the Scan's insight."""
    for seen, part in observed.doing("query"):
        counts = seen.counts
        units, discarded = counts.total(Direction.READ), counts.scanned - counts.returned
        if not part.filter or discarded < _MIN_DISCARDED_ITEMS or discarded <= counts.returned:
            continue
        avoidable = _avoidable_units(part, counts)
        # A few small items cost the same as one.
        if avoidable < units / 2 and discarded < _MIN_DISCARDED_EACH_CALL * counts.calls:
            continue
        yield Insight(
            kind="filter",
            title=f"A filter discards {percent(discarded, counts.scanned)} of what a Query reads",
            table=part.table,
            index=part.index,
            patterns=[seen.id],
            evidence=f"{_reading(counts)} That took {counted(units, 'read unit')}.",
            price=f"Items are paid for before they are filtered. {_INDEX_COSTS}"
            if avoidable
            else "Each call still fits the smallest charge. The price will grow with the partition.",
            fix=f"Move what the filter tests ({part.filter}) into the sort key, or into the key of an index.",
            usd=observed.read_usd(part, units),
            saving_usd=observed.read_usd(part, avoidable),
        )


def unread_pages(observed: Observed) -> Iterator[Insight]:
    """A page that has all that `Limit` asked for is a whole answer, and so is not cut."""
    for seen, part in observed.doing("query", "scan"):
        counts = seen.counts
        is_repeated = counts.pages_cut >= _MIN_CUT_PAGES_WHILE_BUSY
        had_time = observed.has_settled(counts.first_at if is_repeated else counts.last_at)
        if not counts.pages_cut or counts.pages_resumed or not had_time:
            continue
        cause = "Limit counts items before the filter" if part.has_limit and part.filter else ""
        cursor, start = "LastEvaluatedKey", "ExclusiveStartKey"
        if seen.pattern.operation == "ExecuteStatement":
            cursor = start = "NextToken"
        yield Insight(
            kind="unread_page",
            title=f"The next page of a {part.action.title()} is never asked for",
            table=part.table,
            index=part.index,
            patterns=[seen.id],
            evidence=f"{counted(counts.pages_cut, 'reply', 'replies')} of {counts.calls:,} stopped short, "
            f"because {cause or 'a page holds at most 1 MB'}. No request went on from there.",
            price="The application may miss items, and gets no error. Reading the rest will cost more.",
            fix=f"While a reply has a {cursor}, ask again with that as the {start}, "
            "or use the SDK's paginator. Even an empty page can be followed by more.",
        )


def _is_peek(part: Part, counts: Counts) -> bool:
    """A look at the first few items costs the same however large the table is."""
    is_first_page = part.has_limit and not counts.pages_resumed
    return is_first_page and not part.filter and counts.limits <= _MAX_PEEK_ITEMS * counts.calls


def _avoidable_units(part: Part, counts: Counts) -> float:
    """If only the returned items were read. Each question still costs the smallest charge."""
    units = counts.total(Direction.READ)
    questions = max(1, counts.calls - counts.pages_resumed - sum(counts.errors.values()))
    least = questions * read_units(0, consistent=part.consistent)
    return max(0, units - max(least, units * counts.returned / max(1, counts.scanned)))


def _reading(counts: Counts) -> str:
    read = counted(counts.scanned, "item")
    return f"{counted(counts.calls, 'call')} read {read} and returned {counts.returned:,}."


def _read_units_of(observed: Observed, table: str) -> float:
    return sum(seen.counts.total(Direction.READ, table) for seen in observed.patterns)
