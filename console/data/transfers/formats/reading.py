"""Opens a file of items, whatever its format."""

import re
from collections.abc import Callable, Iterator
from typing import IO

from console.common.files.decoding import text_blocks
from console.data.transfers.formats.csv_reader import CsvReader
from console.data.transfers.formats.json_reader import JsonReader
from console.data.transfers.formats.rows import MAX_TEXT_BYTES, Reader, ReadOptions
from storeengine.items.schema import TableDefinition

_HEAD_CHARACTERS = 1 << 20
# Not "[Draft] Prices", which is a title. An empty file is JSON Lines without a line.
_JSON = re.compile(r"\s*+(?:\{|\[\s*+(?![^\W\d])|\Z)")


def open_items(
    file: IO[bytes], table: TableDefinition, options: ReadOptions, on_block: Callable[[], None] = lambda: None
) -> Reader:
    """The file must be seekable. `on_block` is called as it is read, and may raise to stop that."""

    def blocks() -> Iterator[str]:
        for block in text_blocks(file, MAX_TEXT_BYTES, options.encoding):
            on_block()
            yield block

    head = ""
    for block in blocks():
        head += block
        if len(head) >= _HEAD_CHARACTERS:
            break
    is_json = _JSON.match(head) and not (options.header_line or options.delimiter)
    return (JsonReader if is_json else CsvReader)(blocks, head, table, options)
