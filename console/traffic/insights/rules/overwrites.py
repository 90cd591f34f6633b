"""A read, and then a put of the same item with no condition."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence

from console.traffic.insights.rules.insight import Insight
from console.traffic.insights.rules.observed import ItemId, Observed, item_id, pause_s
from console.traffic.model.records import Record

_MAX_THINKING_S = 2
_READS_REMEMBERED = 4
_MIN_OVERWRITES = 2


def reads_then_puts(observed: Observed) -> Iterator[Insight]:
    chances: Counter[str] = Counter()
    pairs: defaultdict[str, list[tuple[Record, Record]]] = defaultdict(list)
    for records in observed.by_connection.values():
        for read, put in _puts_after_reads(observed, records):
            pattern = observed.by_digest[put.pattern].id
            chances[pattern] += 1
            if read is not None:
                pairs[pattern].append((read, put))
    for pattern, found in pairs.items():
        seen = observed.by_digest[pattern]
        (part,) = seen.pattern.parts
        table = observed.tables.get(part.table)
        takes_conditions = table is None or table.definition.replication is None
        # Among few items, a put now and then meets the one that was read by chance.
        if takes_conditions and len(found) >= _MIN_OVERWRITES and 2 * len(found) > chances[pattern]:
            yield Insight(
                kind="read_then_put",
                title="An item is read and then put with no condition",
                table=part.table,
                patterns=[pattern, *sorted({observed.by_digest[read.pattern].id for read, _ in found})],
                evidence=f"{len(found):,} of the {len(observed.records_of(seen)):,} puts that were examined "
                f"replaced an item ({part.key_in_words}) that the same client had just read.",
                price="A change that another client makes between the two is lost, and nobody gets an error.",
                fix="Change the item with UpdateItem. Or keep a version number in it, put on the condition "
                "that the number is the one you read, and start again if that fails. "
                f"To create an item, put on the condition attribute_not_exists({part.key[0][0]}).",
                requests=[record.id for record in found[-1]],
            )


def _puts_after_reads(
    observed: Observed, records: Sequence[Record]
) -> Iterator[tuple[Record | None, Record]]:
    """One connection's blind puts that closely follow a read of their table, and the read of their item."""
    reads: deque[tuple[Record, set[ItemId]]] = deque(maxlen=_READS_REMEMBERED)
    for record in records:
        part = observed.by_digest[record.pattern].pattern.parts[0]
        if record.error or not record.keys or part.is_other:
            continue
        if part.action == "get":
            reads.append((record, {item_id(*key) for key in record.keys}))
        elif record.operation == "PutItem" and not part.condition:
            item = item_id(*record.keys[0])
            fresh = [
                (read, items)
                for read, items in reads
                if items and part.table in read.tables and pause_s(read, record) <= _MAX_THINKING_S
            ]
            if fresh:
                yield next((read for read, items in reversed(fresh) if item in items), None), record
            for _, items in fresh:
                items.discard(item)
