"""`ringside price`. It needs no cluster."""

import argparse
import json
from pathlib import Path

from console.commands.parsing import Parser
from console.commands.recordings.files import read_recording
from console.commands.terminal import print_result, tell
from console.traffic.recordings.files.pricing import Measured, price, volume_of
from console.traffic.recordings.files.wording import printable
from storeengine.capacity.figures import figure
from storeengine.capacity.prices import Prices
from storeengine.errors import RequestError
from storeengine.items.types import Document

BAD_INPUT = 2


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    given = {
        "calls_per_s": dict(options.rate).get(""),
        "rates": {name: rate for name, rate in options.rate if name},
        "items": dict(options.items),
        "item_bytes": dict(options.item_bytes),
    }
    try:
        prices = Prices().overridden(dict(options.price))
        result = price(read_recording(options.file), volume_of(given), prices, Measured())
    except RequestError as error:
        tell(f"ringside price: {printable(error.message)}")
        return BAD_INPUT
    if options.json:
        print(json.dumps(result, indent=2))
    else:
        print_result("\n".join(_lines(result)))
        for warning in result["warnings"]:
            tell(f"Warning: {printable(warning)}")
    return 0


def _lines(result: Document) -> list[str]:
    is_monthly = result["monthly_usd"] is not None
    lines = [
        f"{'Id':<8}  {'Calls/s' if is_monthly else 'Calls':>10}  {'A month' if is_monthly else 'A run':>16}"
    ]
    for row in result["patterns"]:
        calls = row["calls_per_s"] if is_monthly else row["calls"]
        usd = f"${row['monthly_usd']:,.2f}" if is_monthly else f"${row['run_usd']:.10f}"
        lines.append(
            f"{row['id']}  {'-' if calls is None else figure(calls):>10}  {usd:>16}  {row['pattern']}"
        )
    lines += ["", *(f"{line['name']}: ${line['usd']:,.2f} ({line['arithmetic']})" for line in result["bill"])]
    lines.append(f"One run costs ${figure(result['run_usd'])} on demand.")
    if is_monthly:
        rate = figure(result["calls_per_s"])
        lines.append(f"A month at {rate} calls a second costs ${result['monthly_usd']:,.2f} on demand.")
    return [*lines, f"These are {result['prices']}."]


def _parser() -> Parser:
    parser = Parser(
        prog="ringside price",
        description="Price a recording: one run, or a month at a volume. No cluster is needed.",
        allow_abbrev=False,
    )
    parser.add_argument("file", type=Path, help="a recording")
    for flag, metavar, meaning in (
        ("--rate", "[ID=]CALLS", "calls a second, in total or of the pattern with this id"),
        ("--items", "TABLE=COUNT", "how many items a table has, for its Scans and its storage"),
        ("--item-bytes", "TABLE=BYTES", "the mean size of a table's items"),
        ("--price", "NAME=USD", "a price in place of the listed one"),
    ):
        parser.add_argument(
            flag,
            type=_named_number,
            action="append",
            default=[],
            metavar=metavar,
            help=f"{meaning}; repeatable",
        )
    parser.add_argument("--json", action="store_true", help="print the whole price as JSON")
    return parser


def _named_number(text: str) -> tuple[str, float]:
    name, _, digits = text.rpartition("=")
    try:
        number = float(digits)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{digits!r} is not a number such as 2500 or 0.5") from None
    return name, int(number) if number.is_integer() else number
