"""The index and the Query that would serve a Scan, or a Query whose filter discards most of what it reads."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from msgspec import structs

from console.traffic.model.wording import in_words
from console.traffic.what_if.changes import Changes, NewIndex, Rewrite
from console.traffic.what_if.reads import Read, as_query, key_of, read_of, terms_for
from console.traffic.what_if.steps import Step
from storeengine.errors import ValidationError
from storeengine.expressions import tree
from storeengine.items.indexes import projected_names
from storeengine.items.schema import Index, IndexKeys, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.tables.indexes import MAX_INCLUDED_PER_INDEX
from storeengine.operations.tables.key_schemas import MAX_ATTRIBUTES_PER_KEY

WASTEFUL_SHARE = 0.5
"""A Query that returns no more than this share of what it reads."""


class _UnservedError(Exception):
    """No index can serve the read, and the message says why."""


@dataclass(slots=True)
class Proposal:
    patterns: list[str]
    operation: str
    table: str
    reads_index: str
    """The index that is read now, if any."""
    condition: str
    calls: int
    scanned: int
    returned: int
    index: NewIndex | None = None
    """None if the table, or an index that it has, will do."""
    query: Document | None = None
    caveats: list[str] = field(default_factory=list)
    obstacle: str = ""

    def added_to(self, changes: Changes) -> Changes:
        rewrite = Rewrite(tuple(self.patterns), (self.query or {}).get("IndexName", ""))
        indexes = changes.indexes + ((self.index,) if self.index else ())
        return structs.replace(changes, indexes=indexes, rewrites=(rewrite,))


def proposals_for(steps: Iterable[Step], tables: Mapping[str, TableDefinition]) -> list[Proposal]:
    """The most wasteful first. Patterns that differ only in their keys' templates share one."""
    by_pattern: dict[str, list[Step]] = {}
    for step in steps:
        if step.legs and step.tables[0] in tables:
            by_pattern.setdefault(step.pattern, []).append(step)
    alike: dict[object, tuple[Read, list[Step]]] = {}
    for each in by_pattern.values():
        if read := read_of(each[0]):
            shape = each[0].operation, read.table, read.index, _in_words(read), read.paths
            alike.setdefault(shape, (read, []))[1].extend(each)
    found = (_proposal(read, each, tables[read.table]) for read, each in alike.values())
    return sorted(filter(None, found), key=lambda one: one.returned - one.scanned)


def query_for(read: Read, table: TableDefinition, index_name: str) -> Document | None:
    index = next((one for one in table.live_indexes if one.name == index_name), None)
    if index_name and index is None:
        return None
    return as_query(read, index_name, _keys(table, index), is_global=bool(index and index.is_global))


def _proposal(read: Read, steps: Sequence[Step], table: TableDefinition) -> Proposal | None:
    source = next((one for one in table.live_indexes if one.name == read.index), None)
    if read.index and source is None:
        return None
    proposal = Proposal(
        sorted({step.pattern for step in steps}),
        steps[0].operation,
        read.table,
        read.index,
        _in_words(read),
        sum(step.calls for step in steps),
        sum(step.scanned for step in steps),
        sum(step.returned for step in steps),
    )
    is_scan = proposal.operation == "Scan" or (
        proposal.operation == "ExecuteStatement" and not _names_partition(read, _keys(table, source))
    )
    if not is_scan and (not proposal.scanned or proposal.returned > proposal.scanned * WASTEFUL_SHARE):
        return None
    try:
        _serve(proposal, read, table, source, is_scan=is_scan)
    except (_UnservedError, ValidationError) as error:
        proposal.index, proposal.obstacle = None, str(error)
    return proposal


def _serve(
    proposal: Proposal, read: Read, table: TableDefinition, source: Index | None, *, is_scan: bool
) -> None:
    if "Statement" in read.request and any(path.steps for path in read.paths or ()):
        raise _UnservedError("It selects nested values, which a Query would return in another shape.")
    keys = _best_keys(read, _keys(table, source), source, is_scan=is_scan)
    shown = _shown(read, table, source)
    wanted = set(_keyed(read, keys))
    for index in (None, *table.live_indexes):
        if wanted.issubset(_keyed(read, _keys(table, index))) and _holds(table, index, read, source):
            proposal.query = query_for(read, table, index.name if index else "")
            break
    else:
        proposal.index = new = _new_index(table, keys, None if shown is None else shown | read.tested)
        table = Changes((new,)).applied_to(table)
        proposal.query, index = query_for(read, table, new.name), table.indexes[-1]
        if new.projection == "ALL" and read.paths is None:
            proposal.caveats.append(
                "The index holds whole items, because the read asks for them. "
                "With a ProjectionExpression it could hold less, and cost less to write and store."
            )
    if index and index.is_global and read.request.get("ConsistentRead"):
        proposal.caveats.append("The read is strongly consistent now, and a global index cannot be.")
    if not is_scan and _keys(table, index).sort != _keys(table, source).sort:
        proposal.caveats.append("The items come in another order, which is that of the new sort key.")


def _best_keys(read: Read, now: IndexKeys, source: Index | None, *, is_scan: bool) -> IndexKeys:
    """Equal attributes name the partition. A Query keeps its order, unless only a range can narrow it."""
    terms = read.terms
    own = () if is_scan else now.attributes
    equal = [key_of(term) for term in terms.values() if term.operator == "=" and key_of(term) not in own]
    ranged = [key_of(term) for term in terms.values() if term.operator != "=" and key_of(term) not in own]
    if is_scan:
        partition, sort = tuple(equal[:MAX_ATTRIBUTES_PER_KEY]), tuple(ranged[:1])
    else:
        partition = (*now.partition, *equal)[:MAX_ATTRIBUTES_PER_KEY]
        sort = now.sort if now.sort and partition != now.partition else tuple(ranged[:1])
    if not partition or (not is_scan and partition == now.partition and not sort):
        raise _UnservedError(_why_not(read, IndexKeys(own)))
    # An index holds only the items that have its keys, and the new one must not hold more.
    if source is not None:
        sort += tuple(key for key in now.attributes if key.name not in read.tested and key not in sort)
    keys = IndexKeys(partition, sort[:MAX_ATTRIBUTES_PER_KEY])
    if terms_for(read, keys) is None:
        raise _UnservedError(_why_not(read, IndexKeys(own)))
    return keys


def _keyed(read: Read, keys: IndexKeys) -> list[str]:
    return [term.attribute for term in terms_for(read, keys) or ()]


def _holds(table: TableDefinition, index: Index | None, read: Read, source: Index | None) -> bool:
    """Whether a Query of it finds the same items, and shows the same attributes."""
    certain = {key.name for key in table.keys.attributes} | read.terms.keys()
    needed, needed_now = ({key.name for key in _keys(table, one).attributes} for one in (index, source))
    held = projected_names(table.keys, index) if index else None
    shown = _shown(read, table, source)
    has_all = held is None or held >= read.tested | (shown or set())
    return needed - certain == needed_now - certain and (held == shown if read.paths is None else has_all)


def _shown(read: Read, table: TableDefinition, source: Index | None) -> frozenset[str] | None:
    if read.paths is not None:
        return frozenset(path.attribute for path in read.paths)
    is_whole = read.request.get("Select") == "ALL_ATTRIBUTES"
    return None if is_whole or source is None else projected_names(table.keys, source)


def _new_index(table: TableDefinition, keys: IndexKeys, needed: frozenset[str] | None) -> NewIndex:
    words = "-".join(re.sub(r"[^a-zA-Z0-9_.]", "", key.name)[:24] for key in keys.attributes)
    names = (f"by-{words}" + (f"-{number}" if number > 1 else "") for number in count(1))
    name = next(name for name in names if all(index.name != name for index in table.indexes))
    included = sorted((needed or set()) - {key.name for key in table.keys.attributes + keys.attributes})
    if needed is None or len(included) > MAX_INCLUDED_PER_INDEX:
        return NewIndex(table.name, name, keys.partition, keys.sort)
    projection = "INCLUDE" if included else "KEYS_ONLY"
    return NewIndex(table.name, name, keys.partition, keys.sort, projection, tuple(included))  # type: ignore[arg-type]


def _why_not(read: Read, own: IndexKeys) -> str:
    names = {key.name for key in own.attributes}
    filters = [one for one in read.conditions if not names >= {p.attribute for p in tree.paths_in(one)}]
    if not filters:
        return "It has no filter, so it wants every item. No index can make that cheaper to find."
    ranged = [name for name, term in read.terms.items() if term.operator != "=" and name not in names]
    if ranged and not names:
        return (
            f"A Query needs a partition key that equals a value, and {ranged[0]} is only tested by range. "
            "Give the items an attribute to group them by, such as their month, and filter by it too."
        )
    return (
        f"{_flaw(filters[0])} Write an attribute on just the items that should match, and an index of that "
        "attribute holds those alone."
    )


def _flaw(condition: tree.Predicate) -> str:
    words = in_words(condition)
    if any(path.steps for path in tree.paths_in(condition)):
        return f"A key must be a top-level attribute, and {words} tests a nested one."
    if isinstance(condition, tree.In | tree.Or):
        return f"A Query reads one partition, and {words} would take one Query for each choice."
    return (
        f"No key can serve {words}. A key is tested once, by equality, a range or a prefix, "
        "against a string, number or binary that is not empty."
    )


def _names_partition(read: Read, keys: IndexKeys) -> bool:
    listed = {
        one.operand
        for one in read.conditions
        if isinstance(one, tree.In) and isinstance(one.operand, tree.Path)
    }
    equal = {name for name, term in read.terms.items() if term.operator == "="}
    return all(key.name in equal or tree.Path(key.name) in listed for key in keys.partition)


def _keys(table: TableDefinition, index: Index | None) -> IndexKeys:
    return index.keys if index else IndexKeys(table.keys.attributes[:1], table.keys.attributes[1:])


def _in_words(read: Read) -> str:
    return in_words(tree.And(read.conditions))
