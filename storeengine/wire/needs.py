"""What a request needs of its key: which tables it names, and what it does to them.

Names are read with the operations' own parsers, so the table that is checked is the one that is served.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

from storeengine.errors import RequestError, SerializationError, ValidationError
from storeengine.expressions.partiql import Select, parse_statement
from storeengine.items.types import Document
from storeengine.items.values import parse_value
from storeengine.operations.dispatch import OPERATIONS
from storeengine.operations.requests.arns import table_and_stream
from storeengine.operations.requests.backup_names import parse_arn
from storeengine.operations.requests.parameters import table_in_any_region, table_name
from storeengine.operations.streams.stream_names import ShardIterator, StreamName
from storeengine.wire.keys import Access

_TRANSACTION_PARTS = ("Get", "ConditionCheck", "Put", "Update", "Delete")


class Need(NamedTuple):
    table: str
    access: Access


_Finder: TypeAlias = Callable[[Document], Iterator[str]]


def _member(name: str, parse: Callable[[str], str] = table_name, *, optional: bool = False) -> _Finder:
    def find(request: Document) -> Iterator[str]:
        value = request.get(name)
        if isinstance(value, str):
            yield parse(value)
        elif value is not None:
            raise SerializationError(f"{name} must be a string")
        elif not optional:
            raise ValidationError(f"The parameter '{name}' is required but was not present in the request")

    return find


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


def _rewound_tables(request: Document) -> Iterator[str]:
    yield from _member("TargetTableName")(request)
    for member in ("SourceTableName", "SourceTableArn"):
        yield from _member(member, lambda source: table_in_any_region(source)[1], optional=True)(request)


_NAMED = _member("TableName")
_TAGGED = _member("ResourceArn")
_GUARDED = _member("ResourceArn", lambda arn: table_and_stream(arn)[0])
_BACKED_UP = _member("BackupArn", lambda arn: parse_arn(arn)[0])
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
    "GetResourcePolicy": _GUARDED,
    "DescribeContributorInsights": _NAMED,
    "DescribeKinesisStreamingDestination": _NAMED,
    "DescribeTableReplicaAutoScaling": _NAMED,
    # These four list from the catalog, of which a key sees only its own tables.
    "ListBackups": _member("TableName", optional=True),
    "ListContributorInsights": _member("TableName", optional=True),
    "ListTables": _no_table,
    "ListStreams": _member("TableName", optional=True),
    "DescribeLimits": _no_table,
    "ListGlobalTables": _no_table,
    "DescribeEndpoints": _no_table,
}
_WRITES: dict[str, _Finder] = {
    "PutItem": _NAMED,
    "UpdateItem": _NAMED,
    "DeleteItem": _NAMED,
    "BatchWriteItem": _batch_tables,
    "TransactWriteItems": _transaction_tables,
}
_MANAGEMENT: dict[str, _Finder] = {
    "CreateTable": _NAMED,
    "UpdateTable": _NAMED,
    "DeleteTable": _NAMED,
    "UpdateTimeToLive": _NAMED,
    "UpdateContinuousBackups": _NAMED,
    "TagResource": _TAGGED,
    "UntagResource": _TAGGED,
    "PutResourcePolicy": _GUARDED,
    "DeleteResourcePolicy": _GUARDED,
    "UpdateContributorInsights": _NAMED,
    "UpdateTableReplicaAutoScaling": _NAMED,
    "CreateBackup": _NAMED,
    "DeleteBackup": _BACKED_UP,
    "RestoreTableFromBackup": _restored_tables,
    "RestoreTableToPointInTime": _rewound_tables,
}
_STATEMENTS: dict[str, Callable[[Document], list[Document]]] = {
    "ExecuteStatement": lambda request: [request],
    "BatchExecuteStatement": lambda request: request["Statements"],
    "ExecuteTransaction": lambda request: request["TransactStatements"],
}
_FINDERS = {
    operation: (access, find)
    for access, group in zip(Access, (_READS, _WRITES, _MANAGEMENT), strict=True)
    for operation, find in group.items()
}
CLASSIFIED = frozenset({*_FINDERS, *_STATEMENTS})

_SQS = {
    "GetQueueUrl": Access.READ,
    "ListQueues": Access.READ,
    "ListDeadLetterSourceQueues": Access.READ,
    "GetQueueAttributes": Access.READ,
    "ListQueueTags": Access.READ,
    "ListMessageMoveTasks": Access.READ,
    "SendMessage": Access.WRITE,
    "SendMessageBatch": Access.WRITE,
    # It hides messages from other consumers.
    "ReceiveMessage": Access.WRITE,
    "DeleteMessage": Access.WRITE,
    "DeleteMessageBatch": Access.WRITE,
    "ChangeMessageVisibility": Access.WRITE,
    "ChangeMessageVisibilityBatch": Access.WRITE,
    "PurgeQueue": Access.WRITE,
    "StartMessageMoveTask": Access.WRITE,
    "CancelMessageMoveTask": Access.WRITE,
}


def sqs_need(operation: str) -> Access:
    return _SQS.get(operation, Access.MANAGE)


def needs(operation: str, request: Any) -> Iterator[Need]:
    """The needs of a CLASSIFIED operation. Raises a RequestError if the request is too malformed to tell."""
    if not isinstance(request, dict):
        raise SerializationError("The request must be a JSON object")
    if operation in _STATEMENTS:
        yield from _statement_needs(operation, request)
        return
    access, find = _FINDERS[operation]
    if find is _transaction_tables:
        OPERATIONS[operation].shape.validate(request)
    for table in find(request):
        yield Need(table, access)


def _statement_needs(operation: str, request: Document) -> Iterator[Need]:
    OPERATIONS[operation].shape.validate(request)
    for member in _STATEMENTS[operation](request):
        try:
            parameters = [parse_value(parameter) for parameter in member.get("Parameters") or ()]
            statement = parse_statement(member["Statement"], parameters)
            table = table_name(statement.table)
        except RequestError:
            # A batch goes on, and reports the statement that it cannot read in that one's place.
            if operation != "BatchExecuteStatement":
                raise
        else:
            yield Need(table, Access.READ if isinstance(statement, Select) else Access.WRITE)
