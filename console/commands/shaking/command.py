"""`ringside shake`."""

import argparse
import os
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from console.commands.running import child
from console.commands.running.command import sandbox_for
from console.commands.running.outputs import refuse_unwritable
from console.commands.shaking.options import parse, public_name, repeat_command
from console.commands.shaking.progress import Progress
from console.commands.shaking.results import Results, wanted_files
from console.commands.shaking.runs import Runner
from console.commands.terminal import show, tell
from console.common.launching.errors import LaunchError
from pytest_ringside.accepted import find_accepted, read_accepted
from pytest_ringside.errors import RingsideError
from pytest_ringside.remote_shake import RemoteShake
from pytest_ringside.shake_text import harmless

_NO_VERDICT = 2
_STATUSES = {"passed": 0, "failed": 1, "unknown": _NO_VERDICT}
_IDLE_S = 45
"""How long the sandbox outlives a shake that was killed."""
_TROUBLES = (LaunchError, RingsideError, OSError)


def main(arguments: list[str]) -> NoReturn:
    options = parse(arguments)
    try:
        status = _shake(options) if options.repeat is None else _repeat(options)
    except _TROUBLES as error:
        tell(harmless(str(error)))
        status = _NO_VERDICT
    child.exit_as(status)


def _shake(options: argparse.Namespace) -> int:
    files = wanted_files(options).values()
    for file in files:
        refuse_unwritable(file)
    if options.accepted is None and (nearest := find_accepted(Path.cwd())):
        options.accepted = Path(os.path.relpath(nearest))
    # If this shake is killed, an earlier one's verdict must not pass for its own.
    for file in files:
        file.resolve().unlink(missing_ok=True)
    try:
        results = _results_of_runs(options)
    except _TROUBLES as error:
        results = Results.lacking(str(error))
    results.deliver(options)
    return _STATUSES[results.report["verdict"]]


def _results_of_runs(options: argparse.Namespace) -> Results:
    wanted = {
        "name": public_name(options.command),
        "seconds": options.seconds,
        "jobs": options.jobs,
        "accepted": read_accepted(options.accepted),
        "repeat": repeat_command(options),
    }
    with sandbox_for("shake", options, idle_s=_IDLE_S) as sandbox:
        shake = RemoteShake.start(sandbox.client.rest, wanted)
        try:
            Runner(shake, options.command, options.check).run_all(Progress())
        except child.Signalled:
            # What has been found so far is worth having.
            with suppress(*_TROUBLES):
                Results.fetch(sandbox, shake, options).deliver(options)
            raise
        except _TROUBLES:
            show("")
            raise
        show("")
        return Results.fetch(sandbox, shake, options)


def _repeat(options: argparse.Namespace) -> int:
    with sandbox_for("shake", options, idle_s=_IDLE_S) as sandbox:
        wanted = {"name": public_name(options.command), "only": options.repeat}
        shake = RemoteShake.start(sandbox.client.rest, wanted)
        return Runner(shake, options.command, options.check).run_attached()
