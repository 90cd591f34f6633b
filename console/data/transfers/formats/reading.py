"""Opens a file of items, whatever its format."""

import re
from collections.abc import Callable, Iterator
from typing import IO, AnyStr

from console.common.files.decoding import text_blocks
from console.common.files.foreign import BINARY_ION
from console.common.files.unpacking import unpacked
from console.data.transfers.formats.csv_reader import open_csv
from console.data.transfers.formats.ion_reader import TEXT_ION, IonReader
from console.data.transfers.formats.json_reader import JsonReader
from console.data.transfers.formats.rows import MAX_TEXT_BYTES, Reader, ReadOptions
from console.data.transfers.formats.workbook_reader import is_workbook, open_workbook
from storeengine.items.schema import TableDefinition

_HEAD_CHARACTERS = 1 << 20
# Not "[Draft] Prices", which is a title. An empty file is JSON Lines without a line.
_JSON = re.compile(r"\s*+(?:\{|\[\s*+(?![^\W\d])|\Z)")


def open_items(
    file: IO[bytes], table: TableDefinition, options: ReadOptions, on_block: Callable[[], None] = lambda: None
) -> Reader:
    """The file must be seekable. `on_block` is called as it is read, and may raise to stop that."""

    def watched(source: Iterator[AnyStr]) -> Iterator[AnyStr]:
        for block in source:
            on_block()
            yield block

    def blocks() -> Iterator[str]:
        return watched(text_blocks(file, MAX_TEXT_BYTES, options.encoding))

    if is_workbook(file):
        return open_workbook(file, table, options, on_block)
    if next(unpacked(file, MAX_TEXT_BYTES), b"").startswith(BINARY_ION):
        return IonReader(lambda: watched(unpacked(file, MAX_TEXT_BYTES)), table, options)
    head = ""
    for block in blocks():
        head += block
        if len(head) >= _HEAD_CHARACTERS:
            break
    is_csv = options.header_line or options.delimiter
    if TEXT_ION.match(head) and not is_csv:
        return IonReader(lambda: map(str.encode, blocks()), table, options)
    return (JsonReader if _JSON.match(head) and not is_csv else open_csv)(blocks, head, table, options)
