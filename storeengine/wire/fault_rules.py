"""The terms of API faults: operations, the kinds that can act on each, keys and queues."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from storeengine.errors import RequestError
from storeengine.faults.rules import FaultError, Rule, Traits
from storeengine.items.keys import key_bytes
from storeengine.items.schema import KeySchema
from storeengine.items.values import parse_item, type_of
from storeengine.operations.dispatch import OPERATIONS
from storeengine.operations.requests.shapes import quote
from storeengine.queues.definitions import is_fifo, is_name
from storeengine.wire.sqs import dispatch as sqs
from storeengine.wire.sqs import injection as sqs_faults

READS, WRITES = "reads", "writes"

_STATEMENTS = ("ExecuteStatement", "BatchExecuteStatement", "ExecuteTransaction")
_READS = ("GetItem", "Query", "Scan", "BatchGetItem", "TransactGetItems")
_WRITES = ("PutItem", "UpdateItem", "DeleteItem", "BatchWriteItem", "TransactWriteItems", *_STATEMENTS)
_BATCHES = ("BatchGetItem", "BatchWriteItem", "BatchExecuteStatement")
_PAGED = (READS, "Query", "Scan", "ExecuteStatement")
_TABLE_CHANGES = ("CreateTable", "UpdateTable", "DeleteTable", "UpdateTimeToLive")
_OF_NO_TABLE = frozenset(("ListTables", "ListGlobalTables", "DescribeLimits", "DescribeEndpoints"))

ITEM_OPERATIONS = frozenset((*_READS, *_WRITES))

_ANY = (READS, WRITES, *_READS, *_WRITES, *sorted(OPERATIONS.keys() - ITEM_OPERATIONS), *sqs.OPERATIONS)
_OPERATIONS_BY_KIND = {
    "throttle": _ANY,
    "error": _ANY,
    "latency": _ANY,
    "error-after-write": (WRITES, *_WRITES, *_TABLE_CHANGES, *sqs_faults.WRITES),
    "conflict": (READS, WRITES, "TransactGetItems", *_WRITES),
    "unprocessed": (READS, WRITES, *_BATCHES, *sqs_faults.BATCHES),
    "short-page": _PAGED,
    "empty-page": _PAGED,
    "stale-read": (*_PAGED, "GetItem", "BatchGetItem", "BatchExecuteStatement"),
    "late-replication": (WRITES, *_WRITES),
    "redeliver": (WRITES, *_WRITES, *sqs_faults.SENDS),
    "duplicate": sqs_faults.SENDS,
    "reorder": sqs_faults.SENDS,
}
# A plain read never conflicts: it sees the item as it was.
_READS_IN_REACH = {"conflict": {"TransactGetItems", "ExecuteTransaction"}, "unprocessed": set(_BATCHES)}
_PAGE_KINDS = ("short-page", "empty-page")
KINDS = tuple(_OPERATIONS_BY_KIND)


def operations_for(kind: str) -> tuple[str, ...]:
    """The groups and operations that a fault of this kind may name."""
    return _OPERATIONS_BY_KIND[kind]


def rule_of(fault_id: int, kind: str, body: Mapping[str, Any]) -> Rule:
    """The rule for a fault's body, whose numbers are known to be in range. Raises FaultError."""
    operations = _operations(kind, body.get("operations"))
    traits = table_traits(body.get("table"))
    if traits and (tableless := operations & (_OF_NO_TABLE | sqs.OPERATIONS.keys())):
        raise FaultError(f"{min(tableless)} names no table, so leave `table` out.", "operations")
    if body.get("queue") is not None:
        _check_queue(kind, body, operations)
        traits = frozenset([("queue", body["queue"])])
    if body.get("index") is not None:
        _check_index(body, operations)
        traits |= {("index", body["index"])}
    if body.get("key") is not None:
        traits |= frozenset(key_trait(name, *value) for name, value in _key(body["key"]).items())
        if keyless := operations - (ITEM_OPERATIONS - {"Scan"}) - {READS, WRITES}:
            raise FaultError(f"{min(keyless)} names no key, so leave `key` out.", "operations")
        if kind in _PAGE_KINDS and len(body["key"]) > 1:
            raise FaultError("A page is of a whole partition, so give only the partition key.", "key")
    probability = body.get("probability")
    return Rule(
        fault_id,
        kind,
        operations,
        traits,
        probability=1.0 if probability is None else probability,
        seed=body.get("seed") or 0,
        count=body.get("count"),
        delay_s=(body.get("delay_ms") or 0) / 1000,
        entries=body.get("entries") or 0,
        pattern=_pattern(body.get("pattern")),
        skip=body.get("skip") or 0,
        calls=body.get("calls"),
        reach=_reach(kind, operations, body),
    )


def check_key(schema: KeySchema, key: object) -> None:
    """Raises FaultError unless this is the table's partition key, or its whole key."""
    given = {name: kind for name, (kind, _) in _key(key).items()}
    wanted = [(attribute.name, attribute.type) for attribute in schema.attributes]
    if given not in (dict(wanted[:1]), dict(wanted)):
        names = ", then ".join(f"{name} ({kind})" for name, kind in wanted)
        raise FaultError(f"The table's key is {names}. Give its partition key, or all of it.", "key")


def table_traits(name: str | None) -> Traits:
    return frozenset([("table", name)] if name else [])


def key_trait(attribute: str, kind: str, value: bytes) -> tuple[str, tuple[str, str, bytes]]:
    return "key", (attribute, kind, value)


def _reach(
    kind: str, named: frozenset[str], body: Mapping[str, Any]
) -> frozenset[tuple[str, str | None]] | None:
    """What the kind cannot act on must not be counted as a call that it has spared or hit."""
    if operations_for(kind) is _ANY:
        return None
    names = set(operations_for(kind)) - {READS, WRITES}
    if kind == "unprocessed":
        # These report a failed entry as an error, which few programs expect of this fault unasked.
        names -= {"BatchExecuteStatement", *(sqs_faults.BATCHES if body.get("queue") is None else ())} - named
        if body.get("queue") is not None and named == {READS}:
            raise FaultError("A queue's batches are writes, so leave `reads` out.", "operations")
    if kind in (*_PAGE_KINDS, "stale-read"):
        return frozenset((name, READS) for name in names)
    reads = {(name, READS) for name in names & _READS_IN_REACH.get(kind, set())}
    return frozenset(reads | {(name, group) for name in names for group in (WRITES, None)})


def _pattern(given: str | None) -> str:
    if given is not None and not re.fullmatch("[0-9a-f]{16}", given):
        raise FaultError(
            "A `pattern` is an id of 16 hexadecimal digits, as a request's record shows.", "pattern"
        )
    return given or ""


def _check_index(body: Mapping[str, Any], operations: frozenset[str]) -> None:
    if body.get("table") is None:
        raise FaultError("Give the index's `table` too.", "table")
    if body.get("key") is not None:
        raise FaultError("Give either `index` or `key`.", "key")
    if indexless := operations - {READS, WRITES, "Query", "Scan", *_WRITES}:
        raise FaultError(f"{min(indexless)} uses no index, so leave `index` out.", "operations")


def _check_queue(kind: str, body: Mapping[str, Any], operations: frozenset[str]) -> None:
    if body.get("table") is not None:
        raise FaultError("Give either `table` or `queue`.", "queue")
    if not is_name(body["queue"]):
        raise FaultError("A queue's name has 1 to 80 letters, digits, hyphens or underscores.", "queue")
    if is_fifo(body["queue"]) and kind in sqs_faults.MISHAPS:
        raise FaultError("A FIFO queue neither duplicates nor reorders its messages.", "queue")
    if queueless := operations - (sqs.OPERATIONS.keys() - {"ListQueues"}) - {READS, WRITES}:
        raise FaultError(f"{min(queueless)} names no queue, so leave `queue` out.", "operations")


def _operations(kind: str, given: str | Sequence[str] | None) -> frozenset[str]:
    names = [given] if isinstance(given, str) else given or ()
    choices = operations_for(kind)
    for name in names:
        if name not in choices:
            problem = f"`{kind}` cannot act on" if name in _ANY else "There is no operation"
            raise FaultError(f"{problem} {quote(name)}. Choose from {', '.join(choices)}.", "operations")
    return frozenset(names)


def _key(given: object) -> dict[str, tuple[str, bytes]]:
    """Each attribute's type and bytes, so that the numbers 5 and 5.0 are one key."""
    form = 'A key is one or two attributes of type S, N or B, such as {"pk": {"S": "a"}}.'
    if not isinstance(given, dict) or not 1 <= len(given) <= 2:
        raise FaultError(form, "key")
    try:
        key = {name: (type_of(value), key_bytes(value)) for name, value in parse_item(given).items()}
    except (RequestError, TypeError, ValueError) as error:
        raise FaultError(form, "key") from error
    if not all(value for _, value in key.values()):
        raise FaultError("A key attribute cannot be empty.", "key")
    return key
