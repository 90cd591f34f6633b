"""A table's stream, as a trigger reads it."""

import asyncio
import time

from console.cluster.client.parts import ClusterClient
from storeengine.errors import ResourceNotFoundError, TrimmedDataError, ValidationError
from storeengine.items.types import Document
from storeengine.operations.requests.arns import stream_arn
from storeengine.operations.streams import stream_calls
from storeengine.operations.streams.stream_names import (
    FIRST_POSITION,
    ShardIterator,
    StreamName,
    parse_sequence_number,
)


async def latest_arn(cluster: ClusterClient, name: str, *, fresh: bool = False) -> str:
    """Raises RequestError unless the table has a stream that is on."""
    table = await cluster.catalog.table(name, fresh=fresh)
    if table is None or table.deleting:
        raise ResourceNotFoundError(f"There is no table {name}.")
    if table.definition.stream is None:
        raise ValidationError(f"The table {name} has no stream. Turn it on in the table's settings.")
    return stream_arn(cluster.operations.region, table, table.definition.stream)


async def shard_ids(cluster: ClusterClient, arn: str) -> list[str]:
    """Empty if the stream is gone."""
    try:
        reply = await cluster.operations.call("DescribeStream", {"StreamArn": arn})
    except ResourceNotFoundError:
        return []
    return [shard["ShardId"] for shard in reply["StreamDescription"]["Shards"]]


async def ends(cluster: ClusterClient, arn: str) -> dict[int, int]:
    """By shard, where the next change will be."""
    requests = (
        {"StreamArn": arn, "ShardId": shard, "ShardIteratorType": "LATEST"}
        for shard in await shard_ids(cluster, arn)
    )
    replies = await asyncio.gather(*(cluster.operations.call("GetShardIterator", one) for one in requests))
    iterators = (ShardIterator.decode(reply["ShardIterator"]) for reply in replies)
    return {iterator.shard: iterator.position for iterator in iterators}


async def read(
    cluster: ClusterClient, arn: str, shard: int, position: int, limit: int
) -> tuple[list[Document], bool]:
    """Records as Lambda has them, and whether they are the last of a closed shard."""
    iterator = ShardIterator(StreamName.parse(arn), shard, position, int(time.time()))
    request = {"ShardIterator": iterator.encode(), "Limit": min(limit, stream_calls.MAX_RECORDS)}
    reply = await cluster.operations.serve(
        lambda context: stream_calls.get_records(context, request, consistent=True)
    )
    for record in reply["Records"]:
        record["eventSourceARN"] = arn
        if identity := record.get("userIdentity"):
            record["userIdentity"] = {"type": identity["Type"], "principalId": identity["PrincipalId"]}
    return reply["Records"], "NextShardIterator" not in reply


async def oldest_waiting(cluster: ClusterClient, arn: str, positions: dict[int, int]) -> float | None:
    """When the oldest record from these positions on was made."""

    async def first_of(shard: int) -> list[Document]:
        try:
            return (await read(cluster, arn, shard, positions.get(shard, FIRST_POSITION), 1))[0]
        except TrimmedDataError:
            return (await read(cluster, arn, shard, FIRST_POSITION, 1))[0]

    pages = await asyncio.gather(*map(first_of, range(len(await shard_ids(cluster, arn)))))
    return min((made_at(record) for page in pages for record in page), default=None)


def number_of(record: Document) -> str:
    return str(record["dynamodb"]["SequenceNumber"])


def position_of(record: Document, shard: int) -> int:
    return parse_sequence_number(shard, number_of(record))


def made_at(record: Document) -> float:
    return float(record["dynamodb"]["ApproximateCreationDateTime"])
