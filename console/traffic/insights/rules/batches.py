"""Entries that a batch handed back. Any later request for the item counts, from any client or process."""

from collections import defaultdict
from collections.abc import Iterator
from math import inf

from console.traffic.insights.rules.insight import MAX_EXAMPLES, Insight, counted
from console.traffic.insights.rules.observed import Gap, ItemId, Observed, item_id
from console.traffic.model.records import Record

_MAX_BACKOFF_S = 60


def unprocessed_entries(observed: Observed) -> Iterator[Insight]:
    batches = [record for record in observed.records if record.unprocessed]
    if not batches:
        return
    last_sent: dict[tuple[bool, ItemId], float] = {}
    everyone = observed.everyone or observed
    gaps = list(everyone.gaps)
    for record in everyone.records:
        if len(record.keys) < record.key_count:
            gaps.append(Gap(record.pattern, record.at, record.at))
        if (is_read := _is_read(everyone, record.pattern)) is not None:
            last_sent |= {(is_read, item_id(*key)): record.at for key in record.keys}
    unknown: defaultdict[tuple[bool | None, str], list[Gap]] = defaultdict(list)
    for gap in gaps:
        for table in everyone.by_digest[gap.digest].pattern.tables:
            unknown[_is_read(everyone, gap.digest), table].append(gap)

    dropped: defaultdict[tuple[str, str], list[Record]] = defaultdict(list)
    for batch in batches:
        is_read = batch.operation == "BatchGetItem"
        left = [batch.keys[place] for place in batch.unprocessed]
        unsent = [key[0] for key in left if last_sent.get((is_read, item_id(*key)), inf) <= batch.at]
        for table in set(unsent) if observed.has_settled(batch.at) else ():
            deadline = batch.at + _MAX_BACKOFF_S
            if not any(gap.start <= deadline and gap.end > batch.at for gap in unknown[is_read, table]):
                dropped[observed.by_digest[batch.pattern].id, table] += [batch] * unsent.count(table)
    for (pattern, table), entries in dropped.items():
        yield _insight(pattern, table, entries)


def _is_read(observed: Observed, digest: str) -> bool | None:
    """None for a request that names no item."""
    action = observed.by_digest[digest].pattern.parts[0].action
    return None if action in ("query", "scan", "call") else action == "get"


def _insight(pattern: str, table: str, entries: list[Record]) -> Insight:
    """`entries` has a batch once for each entry that was dropped."""
    ids = list(dict.fromkeys(batch.id for batch in entries))
    is_read = entries[0].operation == "BatchGetItem"
    member = "UnprocessedKeys" if is_read else "UnprocessedItems"
    return Insight(
        kind="unprocessed",
        title=f"Unprocessed {'keys' if is_read else 'writes'} are never sent again",
        table=table,
        patterns=[pattern],
        evidence=f"{counted(len(ids), 'batch', 'batches')} handed back "
        f"{counted(len(entries), 'entry', 'entries')} that no later request named.",
        price="Items that exist seem to be missing, although the call succeeded."
        if is_read
        else "Those writes are lost, although the call succeeded.",
        fix=f"Send the reply's {member} again, after a growing pause, until there are none. "
        "The SDK's own retries do not do that.",
        requests=ids[-MAX_EXAMPLES:],
    )
