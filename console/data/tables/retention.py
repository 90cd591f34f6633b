"""Removing the stream records that are too old or too many, and the streams that were disabled a day ago."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from django.conf import settings

from console.cluster import runtime
from console.cluster.catalog.tables import deleted, entries
from console.cluster.client.parts import ClusterClient
from storeengine import regions
from storeengine.errors import OutcomeUnknownError, StaleSchemaError
from storeengine.items.schema import Stream, Table, TableDefinition
from storeengine.items.stream_records import RETENTION_S
from storeengine.operations.storage.layouts import drop_stream
from storeengine.operations.streams.shards import KEPT_S
from storeengine.operations.streams.stream_trimming import expire, shorten


def trim_streams(should_stop: Callable[[], bool]) -> None:
    for table in [*(one for one in entries.everywhere() if one.is_serving), *deleted.everywhere()]:
        # The next run finds the table as it has become, and whatever is still to remove.
        with regions.place_of(table), suppress(StaleSchemaError, OutcomeUnknownError):
            trim_table(table, time.time(), should_stop)


def trim_table(table: Table, now: float, should_stop: Callable[[], bool]) -> None:
    streams = table.definition.streams
    over = [stream for stream in streams if _is_over(stream, now)]
    for stream in streams:
        if stream not in over:
            _trim_stream(table, stream, now, should_stop)
    if table.deleting:
        for stream in over:
            runtime.run(partial(_drop, table, stream))
        if len(over) == len(streams):
            deleted.forget(table)
    elif over:
        entries.update(table.name, partial(_retire, now))


def _trim_stream(table: Table, stream: Stream, now: float, should_stop: Callable[[], bool]) -> None:
    has_more = stream.enabled_at < now - KEPT_S
    while has_more and not should_stop():
        has_more = runtime.run(lambda cluster: expire(cluster.stores, table, stream, now - KEPT_S)) > 0
    if settings.RINGSIDE_STREAM_BYTES is None:
        return
    # Measured once: a busy stream is over its limit again at once, and would keep the job for ever.
    size_bytes = runtime.run(lambda cluster: cluster.stores.acting_from(None).stream_bytes(table, stream))
    excess_bytes = size_bytes - settings.RINGSIDE_STREAM_BYTES
    while excess_bytes > 0 and not should_stop():
        removed_bytes = runtime.run(partial(_shorten, table, stream, excess_bytes))
        excess_bytes = excess_bytes - removed_bytes if removed_bytes else 0


async def _shorten(table: Table, stream: Stream, excess_bytes: int, cluster: ClusterClient) -> int:
    return await shorten(cluster.stores, table, stream, excess_bytes)


async def _drop(table: Table, stream: Stream, cluster: ClusterClient) -> None:
    await drop_stream(cluster.stores.intents, table, stream)


def _is_over(stream: Stream, now: float) -> bool:
    return stream.disabled_at is not None and stream.disabled_at <= now - RETENTION_S


def _retire(now: float, table: Table) -> TableDefinition:
    streams = (replace(one, deleting=True) if _is_over(one, now) else one for one in table.definition.streams)
    return replace(table.definition, streams=tuple(streams))
