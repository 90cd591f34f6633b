"""The operations of DynamoDB Streams."""

import time
from collections.abc import Awaitable, Callable, Iterable
from hashlib import blake2b

from storeengine import regions
from storeengine.errors import (
    ExpiredIteratorError,
    ResourceNotFoundError,
    StaleSchemaError,
    ValidationError,
)
from storeengine.items.schema import Stream, Table
from storeengine.items.stream_records import RETENTION_S, StreamRecord
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.requests.arns import stream_arn, stream_label
from storeengine.operations.requests.parameters import table_name
from storeengine.operations.requests.shapes import Choice, Integer, Structure, Text, Timestamp
from storeengine.operations.streams import stream_names
from storeengine.operations.streams.shards import Shard, stream_status
from storeengine.operations.streams.stream_names import (
    FIRST_POSITION,
    ITERATOR_LIFE_S,
    LAST_POSITION,
    ShardIterator,
    StreamName,
    sequence_number,
    shard_id,
)

MAX_LISTED = 100
MAX_RECORDS = 1000

_MAX_RELOADS = 3
_EXPIRY_IDENTITY = {"PrincipalId": "dynamodb.amazonaws.com", "Type": "Service"}

_ARN = Text(37, 1024, required=True)
_LIST = Structure(
    {"TableName": Text(), "Limit": Integer(1, MAX_LISTED), "ExclusiveStartStreamArn": Text(37, 1024)}
)
_DESCRIBE = Structure(
    {
        "StreamArn": _ARN,
        "Limit": Integer(1, MAX_LISTED),
        "ExclusiveStartShardId": Text(28, 65),
        "ShardFilter": Structure(
            {"Type": Choice(("CHILD_SHARDS",), required=True), "ShardId": Text(28, 65, required=True)}
        ),
    }
)
_ITERATOR_TYPES = ("AFTER_SEQUENCE_NUMBER", "LATEST", "AT_SEQUENCE_NUMBER", "TRIM_HORIZON", "AT_TIMESTAMP")
_GET_ITERATOR = Structure(
    {
        "StreamArn": _ARN,
        "ShardId": Text(28, 65, required=True),
        "ShardIteratorType": Choice(_ITERATOR_TYPES, required=True),
        "SequenceNumber": Text(21, 40),
        "Timestamp": Timestamp(),
    }
)
_GET_RECORDS = Structure({"ShardIterator": Text(1, 2048, required=True), "Limit": Integer(1, MAX_RECORDS)})


async def _list_streams(context: Context, request: Document) -> Document:
    name = "" if request.get("TableName") is None else table_name(request["TableName"])
    if name:
        table = await context.catalog.table(name, fresh=True)
        tables = [] if table is None else [table]
    else:
        tables = [table for table in context.catalog.tables if regions.is_here(table)]
    tables = [*tables, *filter(_readable, await context.catalog.deleted(name))]
    if name and not tables:
        raise ResourceNotFoundError(f"Requested resource not found: Table: {name} not found")
    after = ("", "")
    if request.get("ExclusiveStartStreamArn") is not None:
        start = StreamName.parse(request["ExclusiveStartStreamArn"])
        after = start.table_name, start.label
    found = {(table.name, stream_label(one)): (table, one) for table in tables for one in _readable(table)}
    rest = sorted(key for key in found if key > after)
    page = [_summary(context, *found[key]) for key in rest[: request.get("Limit") or MAX_LISTED]]
    more = {"LastEvaluatedStreamArn": page[-1]["StreamArn"]} if len(page) < len(rest) else {}
    return {"Streams": page, **more}


async def _describe_stream(context: Context, request: Document) -> Document:
    table, stream = await _find(context, StreamName.parse(request["StreamArn"]), fresh=True)
    status = stream_status(table, stream)
    after = request.get("ExclusiveStartShardId") or ""
    rest = [shard for shard in range(context.store.shard_count) if shard_id(stream, shard) > after]
    if request.get("ShardFilter") is not None:
        stream_names.parse_shard_id(stream, context.store.shard_count, request["ShardFilter"]["ShardId"])
        # Shards never split, so none has children.
        rest = []
    page = [_describe_shard(stream, shard, status) for shard in rest[: request.get("Limit") or MAX_LISTED]]
    keys = zip(table.definition.keys.attributes, ("HASH", "RANGE"), strict=False)
    description = {
        **_summary(context, table, stream),
        "StreamStatus": status,
        "StreamViewType": stream.view,
        "CreationRequestDateTime": stream.enabled_at,
        "KeySchema": [{"AttributeName": key.name, "KeyType": role} for key, role in keys],
        "Shards": page,
    }
    if len(page) < len(rest):
        description["LastEvaluatedShardId"] = page[-1]["ShardId"]
    return {"StreamDescription": description}


async def _get_shard_iterator(context: Context, request: Document) -> Document:
    name, kind = StreamName.parse(request["StreamArn"]), request["ShardIteratorType"]
    _check_given(request, "SequenceNumber", is_needed=kind.endswith("_SEQUENCE_NUMBER"))
    _check_given(request, "Timestamp", is_needed=kind == "AT_TIMESTAMP")

    async def serve(table: Table, stream: Stream) -> Document:
        number = stream_names.parse_shard_id(stream, context.store.shard_count, request["ShardId"])
        if kind != "LATEST":
            await context.admit_as_usual(Shard, table)
        # A replica that is behind would start too early, or take a record that it lacks for a trimmed one.
        shard = Shard(context.store, table, stream, number, time.time(), consistent=kind != "TRIM_HORIZON")
        iterator = ShardIterator(name, number, await _start(shard, kind, request), int(shard.now))
        return {"ShardIterator": iterator.encode()}

    return await _with_stream(context, name, serve)


async def get_records(context: Context, request: Document, *, consistent: bool = False) -> Document:
    iterator, now = ShardIterator.decode(request["ShardIterator"]), time.time()
    if now > iterator.issued_at + ITERATOR_LIFE_S:
        raise ExpiredIteratorError
    if iterator.shard >= context.store.shard_count:
        raise ResourceNotFoundError("Invalid ShardId in ShardIterator")

    async def serve(table: Table, stream: Stream) -> Document:
        await context.admit_as_usual(Shard, table)
        shard = Shard(context.store, table, stream, iterator.shard, now, consistent)
        records, position = await shard.read(iterator.position, request.get("Limit") or MAX_RECORDS)
        context.note(Shard, table, sum(record.size for _, record in records))
        reply: Document = {"Records": [_describe_record(context, shard, *record) for record in records]}
        if position is not None:
            reply["NextShardIterator"] = ShardIterator(
                iterator.stream, shard.number, position, int(now)
            ).encode()
        return reply

    return await _with_stream(context, iterator.stream, serve)


def _check_given(request: Document, member: str, *, is_needed: bool) -> None:
    if (request.get(member) is not None) != is_needed:
        verb = "Must" if is_needed else "Must not"
        raise ValidationError(
            f"{verb} specify a {member} for ShardIteratorType {request['ShardIteratorType']}"
        )


async def _start(shard: Shard, kind: str, request: Document) -> int:
    if kind == "TRIM_HORIZON":
        return await shard.oldest()
    if kind == "LATEST":
        return await shard.end()
    if kind == "AT_TIMESTAMP":
        if request["Timestamp"] > shard.now:
            raise ValidationError("The Timestamp of a shard iterator cannot be in the future")
        return await shard.position_at(request["Timestamp"])
    position = stream_names.parse_sequence_number(shard.number, request["SequenceNumber"])
    return await shard.position_by(position, is_after=kind == "AFTER_SEQUENCE_NUMBER")


def _readable(table: Table) -> list[Stream]:
    horizon = time.time() - RETENTION_S
    return [
        stream
        for stream in table.definition.streams
        if not stream.deleting and (stream.disabled_at is None or stream.disabled_at > horizon)
    ]


def _among(tables: Iterable[Table], name: StreamName) -> tuple[Table, Stream] | None:
    streams = ((table, stream) for table in tables for stream in _readable(table))
    return next((found for found in streams if stream_label(found[1]) == name.label), None)


async def _find(context: Context, name: StreamName, *, fresh: bool) -> tuple[Table, Stream]:
    catalog = context.catalog
    if not fresh and (found := _among(catalog.known_deleted(name.table_name), name)):
        return found
    # In this order, so that a table whose deletion ends meanwhile is seen in one or the other.
    table = await catalog.table(name.table_name, fresh=fresh)
    if table is not None and (found := _among([table], name)):
        return found
    if found := _among(await catalog.deleted(name.table_name), name):
        return found
    if not fresh:
        return await _find(context, name, fresh=True)
    raise ResourceNotFoundError(f"Requested resource not found: Stream: {name.arn} not found")


async def _with_stream(
    context: Context, name: StreamName, serve: Callable[[Table, Stream], Awaitable[Document]]
) -> Document:
    found = await _find(context, name, fresh=False)
    for _ in range(_MAX_RELOADS):
        try:
            return await serve(*found)
        except StaleSchemaError:
            found = await _find(context, name, fresh=True)
    return await serve(*found)


def _summary(context: Context, table: Table, stream: Stream) -> Document:
    arn = stream_arn(context.region, table, stream)
    return {"StreamArn": arn, "TableName": table.name, "StreamLabel": stream_label(stream)}


def _describe_shard(stream: Stream, shard: int, status: str) -> Document:
    numbers = {"StartingSequenceNumber": sequence_number(shard, FIRST_POSITION)}
    if status == "DISABLED":
        numbers["EndingSequenceNumber"] = sequence_number(shard, LAST_POSITION)
    return {"ShardId": shard_id(stream, shard), "SequenceNumberRange": numbers}


def _describe_record(context: Context, shard: Shard, position: int, record: StreamRecord) -> Document:
    number = sequence_number(shard.number, position)
    images = {"Keys": record.keys, "NewImage": record.new, "OldImage": record.old}
    return {
        "eventID": blake2b(f"{shard.table.uuid}{number}".encode(), digest_size=16).hexdigest(),
        "eventName": record.event,
        "eventVersion": "1.1",
        "eventSource": "aws:dynamodb",
        "awsRegion": context.region,
        "dynamodb": {
            "ApproximateCreationDateTime": int(record.at),
            **{member: image for member, image in images.items() if image is not None},
            "SequenceNumber": number,
            "SizeBytes": record.size,
            "StreamViewType": shard.stream.view,
        },
        **({"userIdentity": _EXPIRY_IDENTITY} if record.by_expiry else {}),
    }


OPERATIONS: dict[str, Operation] = {
    "ListStreams": PlainOperation(_LIST, _list_streams),
    "DescribeStream": PlainOperation(_DESCRIBE, _describe_stream),
    "GetShardIterator": PlainOperation(_GET_ITERATOR, _get_shard_iterator),
    "GetRecords": PlainOperation(_GET_RECORDS, get_records),
}
