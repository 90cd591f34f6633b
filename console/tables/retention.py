"""Removing the stream records that are too old or too many, and the streams that were disabled a day ago."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from django.conf import settings

from console import runtime
from console.cluster.client import ClusterClient
from console.jobs.locks import exclusively
from console.tables import entries
from storeengine.errors import OutcomeUnknownError, StaleSchemaError
from storeengine.items.schema import Stream, Table, TableDefinition
from storeengine.items.stream_records import RETENTION_S
from storeengine.operations.shards import KEPT_S, trim_stream
from storeengine.operations.stream_limit import shorten


def trim_streams(should_stop: Callable[[], bool]) -> None:
    with exclusively("trim streams") as is_mine:
        for table in entries.load() if is_mine else []:
            if table.is_serving:
                # The next run finds the table as it has become, and whatever is still to remove.
                with suppress(StaleSchemaError, OutcomeUnknownError):
                    trim_table(table, time.time(), should_stop)


def trim_table(table: Table, now: float, should_stop: Callable[[], bool]) -> None:
    for stream in table.definition.streams:
        has_more = stream.enabled_at < now - KEPT_S and not _is_over(stream, now)
        while has_more and not should_stop():
            has_more = runtime.run(partial(_trim, table, stream, now - KEPT_S)) > 0
        # Measured once: a busy stream is over its limit again at once, and would keep the job for ever.
        excess_bytes = 0 if stream.deleting else runtime.run(partial(_excess, table, stream))
        while excess_bytes > 0 and not should_stop():
            removed_bytes = runtime.run(partial(_shorten, table, stream, excess_bytes))
            excess_bytes = excess_bytes - removed_bytes if removed_bytes else 0
    if any(_is_over(stream, now) for stream in table.definition.streams):
        entries.update(table.name, partial(_retire, now))


async def _trim(table: Table, stream: Stream, before: float, cluster: ClusterClient) -> int:
    return await trim_stream(cluster.stores, table, stream, before)


async def _excess(table: Table, stream: Stream, cluster: ClusterClient) -> int:
    size_bytes = await cluster.stores.acting_from(None).stream_bytes(table, stream)
    return size_bytes - settings.RINGSIDE_STREAM_BYTES


async def _shorten(table: Table, stream: Stream, excess_bytes: int, cluster: ClusterClient) -> int:
    return await shorten(cluster.stores, table, stream, excess_bytes, time.time())


def _is_over(stream: Stream, now: float) -> bool:
    return stream.disabled_at is not None and stream.disabled_at <= now - RETENTION_S


def _retire(now: float, table: Table) -> TableDefinition:
    streams = (replace(one, deleting=True) if _is_over(one, now) else one for one in table.definition.streams)
    return replace(table.definition, streams=tuple(streams))
