"""Reads a whole upload before anything is written, so that a broken file writes nothing."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from console.common.files.errors import QuestionError
from console.data.transfers import chunks
from console.data.transfers.formats.reading import open_items
from console.data.transfers.formats.rows import Reader, ReadOptions, Row
from console.data.transfers.models import Transfer
from console.data.transfers.watch import Watch, printable
from storeengine.errors import RequestError
from storeengine.items.schema import Table
from storeengine.items.types import Item
from storeengine.items.values import parse_item
from storeengine.operations.plans.writes import PutSpec, WritePlan
from storeengine.sequences.restoring import as_imported

PREVIEW_ROWS = 20
_PREVIEW_CHARACTERS = 1 << 20


class Checked(NamedTuple):
    """A row with the write that PutItem would make of it, or with the cause that PutItem would give."""

    line: int
    characters: int
    plan: WritePlan | None
    cause: str = ""


def open_upload(transfer: Transfer, watch: Watch) -> tuple[Table, Reader]:
    table = watch.table()
    options = ReadOptions(**transfer.options)
    return table, open_items(chunks.open_file(transfer.id), table.definition, options, watch.look)


def checked(rows: Iterator[Row], table: Table) -> Iterator[Checked]:
    for line, item, problem, characters in rows:
        try:
            plan = None if item is None else _plan(table, parse_item(item))
        except RequestError as error:
            plan, problem = None, error.message
        yield Checked(line, characters, plan, printable(problem))


def _plan(table: Table, item: Item) -> WritePlan:
    return PutSpec.of(table.name, as_imported(table, item)).plan(table)


def check(transfer: Transfer, watch: Watch) -> None:
    transfer.change(question=None)
    try:
        _check(transfer, watch)
    except QuestionError as doubt:
        transfer.change(question={"option": doubt.option, "column": doubt.column and printable(doubt.column)})
        raise


def _check(transfer: Transfer, watch: Watch) -> None:
    table, reader = open_upload(transfer, watch)
    items: list[object] = []
    refusals: list[object] = []
    total = invalid = shown_characters = 0
    for row in checked(iter(reader), table):
        total += 1
        if row.plan is None:
            invalid += 1
            if len(refusals) < PREVIEW_ROWS:
                refusals.append({"line": row.line, "cause": row.cause})
        elif len(items) < PREVIEW_ROWS and shown_characters < _PREVIEW_CHARACTERS:
            items.append(row.plan.named)
            shown_characters += row.characters
    columns = [{"name": name, "type": kind} for name, kind in reader.columns]
    transfer.change(
        format=reader.format,
        rows_total=total,
        notes=[*map(printable, reader.notes), *([] if total else ["The file holds no items."])],
        preview=json.dumps({"items": items, "columns": columns, "invalid": invalid, "refusals": refusals}),
    )
