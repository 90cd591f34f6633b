"""Writes items in each format that an export offers."""

import codecs
import csv
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import orjson

from console.common.files.errors import FileError
from console.data.transfers.formats.csv_cells import escape, write_cell
from console.data.transfers.formats.plain import to_plain
from console.data.transfers.formats.rows import MAX_COLUMNS
from storeengine.items.schema import TableDefinition
from storeengine.items.types import Item
from storeengine.items.values import type_of
from storeengine.operations.items.batches import MAX_WRITES


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    description: str
    extension: str
    write: Callable[[Iterable[Item], TableDefinition], Iterator[bytes]]


def _dynamodb_json(items: Iterable[Item], table: TableDefinition) -> Iterator[bytes]:
    for item in items:
        yield orjson.dumps({"Item": item}) + b"\n"


def _batch_write(items: Iterable[Item], table: TableDefinition) -> Iterator[bytes]:
    requests = ({"PutRequest": {"Item": item}} for item in items)
    while batch := list(islice(requests, MAX_WRITES)):
        yield orjson.dumps({table.name: batch}) + b"\n"


def _scan(items: Iterable[Item], table: TableDefinition) -> Iterator[bytes]:
    count = 0
    yield b'{"Items": ['
    for count, item in enumerate(items, 1):
        yield (b"\n" if count == 1 else b",\n") + orjson.dumps(item)
    yield b'\n], "Count": %d, "ScannedCount": %d}\n' % (count, count)


def _json(items: Iterable[Item], table: TableDefinition) -> Iterator[bytes]:
    yield b"["
    for place, item in enumerate(items):
        yield (b",\n" if place else b"\n") + to_plain({"M": item})
    yield b"\n]\n"


def _json_lines(items: Iterable[Item], table: TableDefinition) -> Iterator[bytes]:
    for item in items:
        yield to_plain({"M": item}) + b"\n"


def _csv(items: Iterable[Item], table: TableDefinition, *, is_typed: bool) -> Iterator[bytes]:
    """The header needs every item, so they wait on disk. A typed file has a column for each name and type."""

    def title(name: str, kind: str) -> str:
        return f"{name} ({kind})" if is_typed else name

    keys = [title(key.name, key.type) for key in table.keys.attributes]
    titles = set(keys)
    with tempfile.TemporaryFile() as waiting:
        for item in items:
            cells = {
                title(name, type_of(value)): write_cell(value, is_typed=is_typed)
                for name, value in item.items()
            }
            titles.update(cells)
            if len(titles) > MAX_COLUMNS:
                raise FileError(
                    f"The items need more than the limit of {MAX_COLUMNS:,} columns. Export JSON."
                )
            waiting.write(orjson.dumps(cells) + b"\n")
        header = keys + sorted(titles.difference(keys))
        # Without a BOM, Excel reads another encoding. Without quotes, a first name could look like JSON.
        yield codecs.BOM_UTF8 + csv_line(map(escape, header), quote_all=True)
        waiting.seek(0)
        for cells in map(orjson.loads, waiting):
            yield csv_line(cells.get(each, "") for each in header)


def csv_line(cells: Iterable[str], *, quote_all: bool = False) -> bytes:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL).writerow(cells)
    return line.getvalue().encode()


FORMATS = {
    "dynamodb-json": Format(
        "DynamoDB JSON",
        "An item on each line, as AWS exports to S3. Keeps every type.",
        "json",
        _dynamodb_json,
    ),
    "typed-csv": Format(
        "Typed CSV",
        "Each column's type is in its heading. Keeps every type.",
        "csv",
        partial(_csv, is_typed=True),
    ),
    "scan": Format("Scan output", "As the AWS CLI prints a scan. Keeps every type.", "json", _scan),
    "batch-write": Format(
        "Batch writes",
        "A batch-write-item request of 25 items on each line. Keeps every type.",
        "json",
        _batch_write,
    ),
    "csv": Format(
        "CSV",
        "For spreadsheets. Types are not recorded, and null is left empty.",
        "csv",
        partial(_csv, is_typed=False),
    ),
    "json": Format("JSON", "One list of plain objects. Sets become lists, and binaries text.", "json", _json),
    "jsonl": Format(
        "JSON Lines",
        "A plain object on each line. Sets become lists, and binaries text.",
        "jsonl",
        _json_lines,
    ),
}
