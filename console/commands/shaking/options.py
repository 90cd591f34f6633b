"""The arguments of `ringside shake`, read and written."""

import argparse
import os
import shlex
from pathlib import Path

from console.commands.parsing import number_between, parser_for
from console.commands.running.command import parse_with_command
from console.lab.shakes.model.happenings import Shot
from pytest_ringside.accepted import FILE_NAME
from pytest_ringside.shake_text import harmless

_MAX_JOBS = 32
_MAX_REPEAT_CHARACTERS = 20_000


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = parser_for(
        "shake", "Run a command under each fault that its requests can meet, and find its bugs."
    )
    add = parser.add_argument
    add("--check", metavar="COMMAND", help="a shell command that judges the data after each run")
    add(
        "--seconds",
        type=number_between(1, 86_400),
        default=120,
        metavar="N",
        help="the time budget (default: %(default)s)",
    )
    add("--json", action="store_true", help="print the report as JSON")
    add("--junit", type=Path, metavar="FILE", help="also write the report as JUnit XML")
    add("--html", type=Path, metavar="FILE", help="also write the report as one HTML file")
    add(
        "--jobs",
        type=number_between(1, _MAX_JOBS),
        default=min(_usable_cores() + 1, _MAX_JOBS),
        metavar="N",
        help="how many runs may work at once (default: one more than there are cores)",
    )
    add("--accepted", type=Path, metavar="FILE", help=f"accepted findings (default: the nearest {FILE_NAME})")
    add("--repeat", type=_run_name, metavar="RUN", help="make only this run of a finding, on the terminal")
    options = parse_with_command(parser, arguments, "ringside shake -- python app.py")
    if options.check is not None and not options.check.strip():
        parser.error("--check is empty, so it could never fail")
    if options.repeat is not None and (options.json or options.junit or options.html):
        parser.error("--repeat makes no report, so it takes no --json, --junit or --html")
    if options.junit and options.html and options.junit.resolve() == options.html.resolve():
        parser.error("--junit and --html name the same file")
    return options


def repeat_command(options: argparse.Namespace) -> str:
    """The cluster puts a run's name in place of the first `{run}`."""
    loads = [("--load", f"{one.table}={one.path}" if one.table else str(one.path)) for one in options.load]
    words: list[str] = []
    regions = ",".join(options.regions) or None
    for flag, value in [("--data", options.data), ("--regions", regions), *loads, ("--check", options.check)]:
        if value is not None:
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    start = "ringside shake --repeat {run}"
    whole = " ".join([start, *map(_quoted, [*words, "--", *options.command])])
    return whole if len(whole) <= _MAX_REPEAT_CHARACTERS else f"{start} ...  # and the same arguments"


def public_name(command: list[str]) -> str:
    """Every user sees it, and arguments may hold secrets. Those that name files are safe, and say most."""
    # Unlike Path's, this test takes an argument that is too long to be a name.
    files = [word for word in command[1:] if os.path.exists(word)]  # noqa: PTH110
    return harmless(" ".join(Path(word).name or word for word in [command[0], *files]))[:200]


def _run_name(text: str) -> str:
    try:
        Shot.parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return text


def _quoted(word: str) -> str:
    if harmless(word) == word:
        return shlex.quote(word)
    # The report would show these characters in a form that a shell does not read back.
    escaped = (chr(b) if 32 <= b < 127 and b not in b"\\'" else f"\\{b:03o}" for b in os.fsencode(word))
    return f"$'{''.join(escaped)}'"


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        # A container sees all of its host's cores, whatever its share of them.
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):
        return cores
    return min(cores, -(-quota // period))
