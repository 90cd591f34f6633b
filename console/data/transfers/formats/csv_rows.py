"""Tells the rows of items from what else stands under a header: blank rows, totals, and more headers."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

from console.common.files.errors import QuestionError
from console.data.transfers.formats.csv_extras import OTHER_TABLE, Extras
from console.data.transfers.formats.csv_header import Header
from console.data.transfers.formats.csv_records import Record, records_of
from console.data.transfers.formats.rows import lines_of


class Cells(NamedTuple):
    """A row's cells, or else its problem."""

    line: int
    cells: list[str]
    problem: str = ""


def records_under(header: Header, blocks: Iterable[str]) -> Iterator[Record]:
    lines = islice(lines_of(blocks), header.line - 1, None)
    return islice(records_of(lines, header.line, header.delimiter, is_padded=header.is_padded), 1, None)


def rows_of(
    records: Iterable[Record], header: Header, key_places: list[int], extra_rows: str | None
) -> Iterator[Cells]:
    """`extra_rows` is the user's answer, `keep` or `skip`, for rows that may or may not be items."""
    # Only the files that were joined to this one have a BOM before their header.
    joined = f"\ufeff{header.text}"
    filled = (each for each in records if each.text != joined and not _is_blank(each))
    is_exact = (all(header.kinds) and header.is_as_exported) or extra_rows == "keep"
    width, named = len(header.names), sum(map(bool, header.names))
    extras = Extras(header, key_places)
    for record, following in pairwise(chain(filled, [None])):
        assert record is not None
        line, _, cells = record
        if cells is None:
            yield Cells(line, [], "A quote inside a quoted cell is not doubled, or one is left open.")
        elif "".join(cells[width:]).strip() or len(cells) == 1 < named:
            count = f"{len(cells)} cell{'s' * (len(cells) > 1)}"
            yield Cells(line, [], f"The row has {count}, but the header has {width}.")
        elif is_exact:
            yield Cells(line, cells)
        elif cells == header.cells and named > 1:
            continue
        elif not has_keys(cells, key_places) or not (look := extras.look(record, following is None)):
            yield Cells(line, cells)
        elif look == OTHER_TABLE:
            # Skipping it would put the rows below under the wrong names.
            raise QuestionError(
                f"Line {line} looks like {look}. Import each table from a file of its own, "
                "or choose to keep such extra rows as items.",
                "extra_rows",
            )
        elif extra_rows is None:
            raise QuestionError(
                f"Line {line} looks like {look}, and not like an item. "
                "Choose whether to keep or skip such extra rows.",
                "extra_rows",
            )


def has_keys(cells: list[str], key_places: list[int]) -> bool:
    return all(place < len(cells) and cells[place] for place in key_places)


def _is_blank(record: Record) -> bool:
    return record.cells is not None and not "".join(record.cells).strip()
