"""`ringside run`."""

import argparse
import os
from pathlib import Path
from typing import NoReturn

from console.commands.loading import add_load_flag
from console.commands.parsing import parser_for
from console.commands.running import child
from console.commands.running.sandboxes import new_sandbox, some_cluster
from console.commands.running.variables import confined
from console.commands.terminal import tell
from console.common.launching.errors import LaunchError

# As `env` and `timeout` do, so that a script can tell it from the command's own failure.
_NOT_RUN = 125
_STALE_MS = 1000


def main(arguments: list[str]) -> NoReturn:
    options = _parse(arguments)
    # Without the arguments, which may hold secrets, as every user sees this name.
    name = f"run {Path(options.command[0]).name!r}"[:80]
    try:
        with (
            child.unwinding_on_signals(),
            some_cluster(options.data) as cluster,
            new_sandbox(cluster, name, options.load, options.stale) as sandbox,
        ):
            status = child.run(options.command, confined(os.environ, sandbox.variables))
    except LaunchError as error:
        tell(str(error))
        status = _NOT_RUN
    child.exit_as(status)


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = parser_for("run", "Run a command in a new sandbox, with the AWS variables pointing at it.")
    add_load_flag(parser)
    parser.add_argument(
        "--stale",
        nargs="?",
        type=int,
        const=_STALE_MS,
        default=0,
        metavar="MS",
        help="make every eventually consistent read this old (default: %(const)s)",
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND", help="with its arguments")
    options = parser.parse_args(arguments)
    if options.command[:1] == ["--"]:
        del options.command[0]
    if not (options.command and options.command[0]):
        parser.error("give a command, as in `ringside run -- npm test`")
    return options
