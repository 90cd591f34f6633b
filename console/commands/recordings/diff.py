"""`ringside diff`. It needs no cluster."""

import argparse
import json
import math
from pathlib import Path

from console.commands.parsing import Parser
from console.commands.recordings.files import read_recording
from console.commands.terminal import print_result, tell
from console.common.files.errors import FileError
from console.traffic.recordings.files import wording
from console.traffic.recordings.files.comparison import (
    DEFAULT_TOLERANCE_PERCENT,
    MAX_TOLERANCE_PERCENT,
    compare,
)

WORSE = 1
NO_VERDICT = 2


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        old, new = read_recording(options.old), read_recording(options.new)
    except FileError as error:
        tell(f"ringside diff: {wording.printable(error.message)}")
        return NO_VERDICT
    comparison = compare(old, new, options.tolerance, per_call=options.per_call)
    if options.json:
        print(json.dumps(wording.describe(comparison), indent=2))
    else:
        print_result((wording.as_markdown if options.markdown else wording.as_text)(comparison))
    if comparison.is_worse:
        return WORSE
    return NO_VERDICT if new.incomplete else 0


def _parser() -> Parser:
    parser = Parser(
        prog="ringside diff",
        description="Print the patterns that came, went or changed. No cluster is needed.",
        epilog="Exits with 1 for a new Scan or for units that grew, and with 2 for bad input.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("old", type=Path, help="the recording to compare with")
    add("new", type=Path, help="the recording to judge")
    add(
        "--tolerance",
        type=_percent,
        default=DEFAULT_TOLERANCE_PERCENT,
        metavar="PERCENT",
        help="how far units may grow (default: %(default)s)",
    )
    add("--per-call", action="store_true", help="allow units to grow only because there are more calls")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print JSON")
    add("--markdown", action="store_true", help="print Markdown, for a pull request")
    return parser


def _percent(text: str) -> float:
    try:
        percent = float(text.removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not 0 <= percent <= MAX_TOLERANCE_PERCENT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage such as 10")
    return percent
