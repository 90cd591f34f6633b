"""What a request needs of its key: which tables it names, and whether it changes anything.

Names are read with the operations' own parsers, so the table that is checked is the one that is served.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

from storeengine.errors import SerializationError, ValidationError
from storeengine.expressions.partiql import Select, parse_statement
from storeengine.items.types import Document
from storeengine.items.values import parse_value
from storeengine.operations.dispatch import OPERATIONS
from storeengine.operations.parameters import table_name
from storeengine.operations.stream_names import ShardIterator, StreamName

EVERY_TABLE = "*"
"""No table can have this name, so only a key that is not limited to tables may use it."""

_BACKUP_ARN = re.compile(r"arn:[^/]+:table/([^/]+)/backup/[^/]+")
_TRANSACTION_PARTS = ("Get", "ConditionCheck", "Put", "Update", "Delete")


class Need(NamedTuple):
    table: str
    writes: bool


_Finder: TypeAlias = Callable[[Document], Iterator[str]]


def _member(name: str, parse: Callable[[str], str] = table_name, absent: str | None = None) -> _Finder:
    def find(request: Document) -> Iterator[str]:
        value = request.get(name)
        if isinstance(value, str):
            yield parse(value)
        elif value is not None:
            raise SerializationError(f"{name} must be a string")
        elif absent is None:
            raise ValidationError(f"The parameter '{name}' is required but was not present in the request")
        elif absent:
            yield absent

    return find


def _backed_up_table(arn: str) -> str:
    if match := _BACKUP_ARN.fullmatch(arn):
        return match[1]
    raise ValidationError("Invalid Backup ARN")


def _no_table(request: Document) -> Iterator[str]:
    yield from ()


def _batch_tables(request: Document) -> Iterator[str]:
    tables = request.get("RequestItems") or {}
    if not isinstance(tables, dict):
        raise SerializationError("RequestItems must be a map")
    for reference in tables:
        yield table_name(reference, "requestItems")


def _transaction_tables(request: Document) -> Iterator[str]:
    for entry in request["TransactItems"]:
        for part in _TRANSACTION_PARTS:
            if isinstance(entry.get(part), dict):
                yield from _NAMED(entry[part])


def _restored_tables(request: Document) -> Iterator[str]:
    yield from _member("TargetTableName")(request)
    yield from _BACKED_UP(request)


_NAMED = _member("TableName")
_TAGGED = _member("ResourceArn")
_BACKED_UP = _member("BackupArn", _backed_up_table)
_STREAMED = _member("StreamArn", lambda arn: StreamName.parse(arn).table_name)

_READS: dict[str, _Finder] = {
    "GetItem": _NAMED,
    "Query": _NAMED,
    "Scan": _NAMED,
    "BatchGetItem": _batch_tables,
    "TransactGetItems": _transaction_tables,
    "DescribeTable": _NAMED,
    "DescribeTimeToLive": _NAMED,
    "DescribeContinuousBackups": _NAMED,
    "ListTagsOfResource": _TAGGED,
    "DescribeStream": _STREAMED,
    "GetShardIterator": _STREAMED,
    "GetRecords": _member("ShardIterator", lambda text: ShardIterator.decode(text).stream.table_name),
    "DescribeBackup": _BACKED_UP,
    "ListBackups": _member("TableName", absent=EVERY_TABLE),
    # These two list from the catalog, of which a key sees only its own tables.
    "ListTables": _no_table,
    "ListStreams": _member("TableName", absent=""),
    "DescribeLimits": _no_table,
    "DescribeEndpoints": _no_table,
}
_WRITES: dict[str, _Finder] = {
    "PutItem": _NAMED,
    "UpdateItem": _NAMED,
    "DeleteItem": _NAMED,
    "BatchWriteItem": _batch_tables,
    "TransactWriteItems": _transaction_tables,
    "CreateTable": _NAMED,
    "UpdateTable": _NAMED,
    "DeleteTable": _NAMED,
    "UpdateTimeToLive": _NAMED,
    "UpdateContinuousBackups": _NAMED,
    "TagResource": _TAGGED,
    "UntagResource": _TAGGED,
    "CreateBackup": _NAMED,
    "DeleteBackup": _BACKED_UP,
    "RestoreTableFromBackup": _restored_tables,
}
_STATEMENTS: dict[str, Callable[[Document], list[Document]]] = {
    "ExecuteStatement": lambda request: [request],
    "BatchExecuteStatement": lambda request: request["Statements"],
    "ExecuteTransaction": lambda request: request["TransactStatements"],
}
CLASSIFIED = frozenset({*_READS, *_WRITES, *_STATEMENTS})

SQS_READS = frozenset(
    {"GetQueueUrl", "ListQueues", "ListDeadLetterSourceQueues", "GetQueueAttributes", "ListQueueTags"}
)
"""ReceiveMessage is not among them: it hides messages from other consumers."""


def needs(operation: str, request: Any) -> Iterator[Need]:
    """The needs of a CLASSIFIED operation. Raises a RequestError if the request is too malformed to tell."""
    if not isinstance(request, dict):
        raise SerializationError("The request must be a JSON object")
    find = _READS.get(operation) or _WRITES.get(operation)
    if find is None or find is _transaction_tables:
        OPERATIONS[operation].shape.validate(request)
    if find is not None:
        for table in find(request):
            yield Need(table, operation in _WRITES)
        return
    for member in _STATEMENTS[operation](request):
        parameters = [parse_value(parameter) for parameter in member.get("Parameters") or ()]
        statement = parse_statement(member["Statement"], parameters)
        yield Need(table_name(statement.table), not isinstance(statement, Select))
