"""`ringside estimate`: a design file's monthly cost. It needs no cluster, so it can guard a budget in CI."""

import argparse
import json
import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import get_args

import msgspec

from console.commands.parsing import Parser
from console.commands.terraform_folders import design_files
from console.common.files.decoding import whole_text
from console.common.files.errors import FileError
from console.common.files.members import distinct_members
from console.common.files.nesting import check_depth
from console.designer.formats.notes import Notes
from console.designer.formats.reading import MAX_FILE_BYTES, read_files
from console.designer.model.design import Design
from console.designer.pricing.copies import SCHEDULES, left_unpriced
from console.designer.pricing.estimates import estimate
from storeengine.capacity.assumptions import Assumptions, Mode
from storeengine.capacity.figures import figure
from storeengine.capacity.prices import Prices
from storeengine.errors import RequestError, ValidationError
from storeengine.items.types import Document

OVER_BUDGET = 1
NO_VERDICT = 2

_MAX_PRICES_BYTES = 64 << 10
# Less costs no cent. A file's sample items, which stand in for a count, never come to this much.
_LEAST_STORAGE_BYTES = 20 << 20
_NOTHING_TO_PRICE = "there is nothing to price: no traffic, no provisioned capacity and under 20 MB stored"


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    notes = Notes()
    try:
        files = [(path.name, _head(path, MAX_FILE_BYTES)) for path in design_files(options.file)]
        design, warnings = read_files(files, options.encoding, notes)
        result = estimate(_assuming(design, options), _prices(options))
    except OSError as error:
        return _complain(f"{error.filename}: {error.strerror}.", NO_VERDICT)
    except RequestError as error:
        return _complain(error.message, NO_VERDICT)
    result["warnings"] = [*warnings, *result["warnings"], *_gaps(result)]
    doubt = None
    if options.budget is not None:
        is_over = round(result["monthly_usd"], 2) > options.budget
        doubt = _doubt(design, notes, result, is_over=is_over)
        result |= {"budget_usd": options.budget, "within_budget": None if doubt else not is_over}
    if options.json:
        print(json.dumps(result, indent=2))
    else:
        _print(result)
    if options.budget is None or result["within_budget"]:
        return 0
    if doubt:
        return _complain(f"The budget cannot be judged while {doubt}.", NO_VERDICT)
    return _complain(
        f"${result['monthly_usd']:,.2f} a month is over the budget of ${options.budget:,.2f}.", OVER_BUDGET
    )


def _parser() -> Parser:
    parser = Parser(
        prog="ringside estimate",
        description="Price a design file. No cluster is needed.",
        epilog="Exits with 1 if the cost is over the budget, and with 2 if it could not be worked out.",
    )
    add = parser.add_argument
    add("file", type=Path, help="a design, in any format that the designer imports")
    add("--encoding", help="the files' encoding, if it is not Unicode, such as cp1252")
    add("--json", action="store_true", help="print the whole estimate as JSON")
    add("--budget", type=_usd, metavar="USD", help="fail if a month costs more")
    add("--mode", choices=get_args(Mode), help="bill every table this way, whatever the design says")
    add("--regions", type=int, metavar="N", help="keep the tables in this many Regions")
    add("--prices", type=Path, metavar="FILE", help="a JSON object of prices by name, in place of the listed")
    add("--price", type=_price, action="append", default=[], metavar="NAME=USD", help="one such price")
    return parser


def _usd(text: str) -> float:
    try:
        usd = float(text.removeprefix("$"))
    except ValueError:
        usd = math.nan
    if not 0 <= usd < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not an amount such as 250 or 0.25")
    return usd


def _price(text: str) -> tuple[str, float]:
    name, _, usd = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=USD, such as storage=0.28")
    return name, _usd(usd)


def _head(path: Path, limit_bytes: int) -> bytes:
    """Enough of a file for its reader to see that it is too large."""
    with path.open("rb") as file:
        return file.read(limit_bytes + 1)


def _assuming(design: Design, options: argparse.Namespace) -> Design:
    given = {name: value for name in ("mode", "regions") if (value := getattr(options, name)) is not None}
    if options.regions is not None:
        given["own_regions"] = False
    try:
        return replace(
            design, assumptions=msgspec.convert(msgspec.to_builtins(design.assumptions) | given, Assumptions)
        )
    except msgspec.ValidationError as error:
        raise ValidationError(str(error)) from None


def _prices(options: argparse.Namespace) -> Prices:
    own = _read_prices(options.prices, options.encoding) if options.prices else {}
    return Prices().overridden(own | dict(options.price))


def _read_prices(path: Path, encoding: str | None) -> Document:
    try:
        text = whole_text(_head(path, _MAX_PRICES_BYTES), _MAX_PRICES_BYTES, encoding)
        check_depth(text)
        prices = json.loads(text, object_pairs_hook=distinct_members)
    except (FileError, ValueError) as error:
        raise FileError(f"{path} is not a JSON object of prices: {error}") from None
    if not isinstance(prices, dict):
        raise FileError(f"{path} is not a JSON object of prices.")
    return prices


def _gaps(result: Document) -> list[str]:
    if not result["patterns"] and not result["unpriced"]:
        return ["The file has no access patterns, so only storage and provisioned capacity are priced."]
    return [f"{name} is too unfinished to price, and is left out." for name in result["unpriced"]]


def _doubt(design: Design, notes: Notes, result: Document, *, is_over: bool) -> str | None:
    """Why the budget cannot be judged. What is left out could only add to the bill."""
    has_own_capacity = result["assumptions"]["mode"] is None
    if has_own_capacity and notes.guessed_capacity:
        return "the file does not say what capacity it has"
    is_priced = _has_something_to_price(design, result)
    if is_priced and is_over:
        return None
    if result["unpriced"]:
        return "a pattern has no price"
    if has_own_capacity and any(SCHEDULES in left_unpriced(table) for table in design.tables):
        return "scheduled actions change the capacity"
    return None if is_priced else _NOTHING_TO_PRICE


def _has_something_to_price(design: Design, result: Document) -> bool:
    """The least capacity that `--mode` gives to an idle table is no finding about the design."""
    sources, assumptions = result["sources"], result["assumptions"]
    return (
        any(one["read_units"] or one["write_units"] for one in sources)
        or assumptions["stream_reads_per_s"] > 0
        or sum(one["storage_bytes"] for one in sources) >= _LEAST_STORAGE_BYTES
        or (assumptions["mode"] is None and any(table.capacity for table in design.tables))
    )


def _print(result: Document) -> None:
    patterns = [
        (one["name"], one["monthly_usd"], f"{figure(one['calls_per_s'])}/s, each {_units(one)}")
        for one in result["patterns"]
    ]
    options = [(one["title"], one["monthly_usd"]["STANDARD"], "") for one in result["options"]]
    bill = [(line["name"], line["usd"], line["arithmetic"]) for line in result["bill"]]
    sections = {
        "Patterns, on demand": patterns,
        "Ways to pay, in the Standard class": options,
        "The bill": [*bill, ("A month", result["monthly_usd"], result["prices"])],
    }
    width = max(len(name) for rows in sections.values() for name, _, _ in rows)
    for title, rows in sections.items():
        if rows:
            print(title)
        for name, usd, note in rows:
            print(f"  {name:<{width}}  {f'${usd:,.2f}':>12}  {note}".rstrip())
    for warning in result["warnings"]:
        print(f"Warning: {warning}", file=sys.stderr)


def _units(pattern: Document) -> str:
    return (
        f"{figure(pattern['write_units'])} WCU"
        if pattern["write_units"]
        else f"{figure(pattern['read_units'])} RCU"
    )


def _complain(message: str, status: int) -> int:
    print(f"ringside estimate: {message}", file=sys.stderr)
    return status
