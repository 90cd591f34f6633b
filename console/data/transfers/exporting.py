"""Writes a table as a file. A worker that takes over starts again, as a file cannot be half of two cuts."""

import zlib
from collections.abc import Awaitable, Callable, Generator, Iterable, Iterator
from contextlib import closing, nullcontext, suppress
from typing import TypeVar

from console.cluster import runtime
from console.cluster.client.parts import ClusterClient
from console.common.files.errors import FileError, size_in_words
from console.data.backups import reading
from console.data.transfers import chunks
from console.data.transfers.formats.rows import MAX_TEXT_BYTES
from console.data.transfers.formats.writing import FORMATS
from console.data.transfers.lifecycle import MAX_FILE_BYTES
from console.data.transfers.models import Transfer
from console.data.transfers.results import results
from console.data.transfers.siblings import Siblings
from console.data.transfers.watch import PASSING, Watch
from storeengine.errors import RequestError, ResourceInUseError
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Item
from storeengine.operations.history.window import checked_us, require_history
from storeengine.operations.storage.history_rows import recovery_of

T = TypeVar("T")

_GZIP_WINDOW = 16 + zlib.MAX_WBITS


def export_items(transfer: Transfer, watch: Watch) -> None:
    table = watch.table()
    if not table.is_serving:
        raise ResourceInUseError(f"The table {table.name} is still being created.")
    transfer.chunks.all().delete()
    transfer.change(rows_done=0, written=0, rows_total=None if transfer.search else _count(table.name))
    with closing(results(transfer, watch) if transfer.search else _items(transfer, watch, table)) as items:
        pieces = FORMATS[transfer.format].write(items, table.definition)
        if transfer.gzip:
            pieces = _packed(_within(MAX_TEXT_BYTES, pieces, watch))
        size_bytes = chunks.append(transfer.id, 0, _within(MAX_FILE_BYTES, pieces, watch))
    transfer.change(size_bytes=size_bytes, rows_total=transfer.rows_done, written=transfer.rows_done)


def _count(table_name: str) -> int | None:
    with suppress(RequestError):
        return int(runtime.call("DescribeTable", {"TableName": table_name})["Table"]["ItemCount"])
    return None


def _items(transfer: Transfer, watch: Watch, table: Table) -> Generator[Item, None, None]:
    def patiently(step: Callable[[ClusterClient], Awaitable[T]]) -> T:
        nonlocal table
        while True:
            watch.look()
            try:
                outcome = runtime.run(step)
            except PASSING as error:
                watch.wait_out(error)
                if transfer.as_of:
                    table = require_history(watch.table(), recovery_of(table).serial)
            else:
                watch.made_progress()
                return outcome

    siblings = Siblings(table)
    is_cut = not (table.definition.replication or transfer.as_of)
    with reading.at_a_cut(patiently) if is_cut else nullcontext() as cut:
        if transfer.as_of:
            at_us = checked_us(table, transfer.as_of.timestamp())
            pieces = reading.pieces_as_of(patiently, lambda: table, at_us)
        else:
            pieces = reading.pieces(patiently, table, cut)
        for values in pieces:
            items = (
                siblings.items_of(values) if table.definition.replication else list(map(StoredItem, values))
            )
            yield from (item.decode() for item in items)
            transfer.change(rows_done=transfer.rows_done + len(items), waiting="")
    if transfer.as_of:
        # A history that was cleared during the last read would have looked like one without changes.
        require_history(watch.table(), recovery_of(table).serial)
    siblings.refuse_any()


def _within(max_bytes: int, pieces: Iterable[bytes], watch: Watch) -> Iterator[bytes]:
    size = 0
    for piece in pieces:
        watch.look()
        size += len(piece)
        if size > max_bytes:
            raise FileError(f"The export is larger than the limit of {size_in_words(max_bytes)}.")
        yield piece


def _packed(pieces: Iterable[bytes]) -> Iterator[bytes]:
    packer = zlib.compressobj(wbits=_GZIP_WINDOW)
    yield from map(packer.compress, pieces)
    yield packer.flush()
