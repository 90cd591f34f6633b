"""`ringside run`, and what it shares with the other commands that run one."""

import argparse
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from console.commands.loading import add_load_flag
from console.commands.parsing import Parser, add_regions_flag, parser_for
from console.commands.running import child
from console.commands.running.sandboxes import Sandbox, new_sandbox, some_cluster
from console.commands.terminal import tell
from console.common.launching.errors import LaunchError
from pytest_ringside.variables import confined

# As `env` and `timeout` do, so that a script can tell it from the command's own failure.
NOT_RUN = 125
_STALE_MS = 1000


def main(arguments: list[str]) -> NoReturn:
    options = _parse(arguments)
    try:
        with sandbox_for("run", options, options.stale) as sandbox:
            status = child.run(options.command, confined(os.environ, sandbox.variables))
    except LaunchError as error:
        tell(str(error))
        status = NOT_RUN
    child.exit_as(status)


@contextmanager
def sandbox_for(
    verb: str, options: argparse.Namespace, stale_ms: int = 0, idle_s: int | None = None
) -> Iterator[Sandbox]:
    # Without the arguments, which may hold secrets, as every user sees this name.
    name = f"{verb} {Path(options.command[0]).name!r}"[:80]
    with (
        child.unwinding_on_signals(),
        some_cluster(options.data, options.regions) as (cluster, is_throwaway),
        new_sandbox(cluster, name, options.load, stale_ms, idle_s) as sandbox,
    ):
        yield replace(sandbox, is_on_throwaway=is_throwaway)


def parse_with_command(parser: Parser, arguments: list[str], example: str) -> argparse.Namespace:
    add_load_flag(parser)
    add_regions_flag(parser)
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="with its arguments")
    options = parser.parse_args(arguments)
    if options.command[:1] == ["--"]:
        del options.command[0]
    if not (options.command and options.command[0]):
        parser.error(f"give a command, as in `{example}`")
    return options


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = parser_for("run", "Run a command in a new sandbox, with the AWS variables pointing at it.")
    parser.add_argument(
        "--stale",
        nargs="?",
        type=int,
        const=_STALE_MS,
        default=0,
        metavar="MS",
        help="make every eventually consistent read this old (default: %(const)s)",
    )
    return parse_with_command(parser, arguments, "ringside run -- npm test")
