"""What the templates of a report need, for the page and for the file."""

from collections import defaultdict
from typing import Any, NamedTuple

from console.lab.shakes.model.report import Cell, Finding, Report, Row
from console.lab.shakes.models import SavedShake
from console.lab.shakes.reports.legend import CELLS, Look
from pytest_ringside.accepted import FILE_NAME


class Square(NamedTuple):
    row: Row
    when: str
    cell: Cell
    findings: list[tuple[int, Finding]]
    """Each with its number in the report."""

    @property
    def look(self) -> Look:
        return CELLS[self.cell]


def grid_of(report: Report) -> list[list[Square | None]]:
    """None stands for what cannot happen to a pattern."""
    found: defaultdict[tuple[str, str], list[tuple[int, Finding]]] = defaultdict(list)
    for number, finding in enumerate(report.findings, 1):
        for seen in finding.seen:
            found[seen.pattern, seen.happening].append((number, finding))
    return [
        [
            Square(row, column.words, row.cells[column.name], found[row.id, column.name])
            if column.name in row.cells
            else None
            for column in report.columns
        ]
        for row in report.rows
    ]


def context(saved: SavedShake, report: Report) -> dict[str, Any]:
    grid = grid_of(report)
    squares = [square for line in grid for square in line if square]
    used = {square.cell for square in squares}

    def those(cell: Cell) -> list[Square]:
        return [square for square in squares if square.cell == cell]

    return {
        "shake": saved,
        "accepted_file": FILE_NAME,
        "report": report,
        "grid": list(zip(report.rows, grid, strict=True)),
        "legend": [(cell, look) for cell, look in CELLS.items() if cell in used],
        "findings": [
            (finding, [square for square in squares if (number, finding) in square.findings])
            for number, finding in enumerate(report.findings, 1)
        ],
        "gave_up": those("gave-up"),
        "not_tried": those("not-tried"),
    }
