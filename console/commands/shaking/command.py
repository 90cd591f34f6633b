"""`ringside shake`."""

import argparse
import io
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from console.commands.client import RestError
from console.commands.running import child
from console.commands.running.command import sandbox_for
from console.commands.running.outputs import refuse_unwritable, write_output
from console.commands.running.sandboxes import Sandbox
from console.commands.shaking.options import parse, public_name, repeat_command
from console.commands.shaking.progress import Progress
from console.commands.shaking.runs import Runner
from console.commands.terminal import print_result, show, tell
from console.common.launching.errors import LaunchError
from pytest_ringside.accepted import FILE_NAME, find_accepted, read_accepted
from pytest_ringside.errors import RingsideError
from pytest_ringside.shake_text import harmless, report_text

_NO_VERDICT = 2
_STATUSES = {"passed": 0, "failed": 1, "unknown": _NO_VERDICT}
_IDLE_S = 45
"""How long the sandbox outlives a shake that was killed."""


def main(arguments: list[str]) -> NoReturn:
    options = parse(arguments)
    try:
        status = _shake(options) if options.repeat is None else _repeat(options)
    except (LaunchError, RingsideError, OSError) as error:
        tell(harmless(f"No verdict. {error}"))
        status = _NO_VERDICT
    child.exit_as(status)


def _shake(options: argparse.Namespace) -> int:
    for file in _files(options).values():
        refuse_unwritable(file)
    options.accepted = options.accepted or find_accepted(Path.cwd())
    wanted = {
        "name": public_name(options.command),
        "seconds": options.seconds,
        "jobs": options.jobs,
        "accepted": read_accepted(options.accepted),
        "repeat": repeat_command(options),
    }
    with sandbox_for("shake", options, idle_s=_IDLE_S) as sandbox:
        shake_id = sandbox.client.call("POST", "shakes/", wanted)["id"]
        try:
            Runner(sandbox.client, shake_id, options.command, options.check).run_all(Progress())
        except child.Signalled:
            # What has been found so far is worth having.
            with suppress(RestError):
                _report(sandbox, shake_id, options)
            raise
        finally:
            show("")
        return _STATUSES[_report(sandbox, shake_id, options)["verdict"]]


def _repeat(options: argparse.Namespace) -> int:
    with sandbox_for("shake", options, idle_s=_IDLE_S) as sandbox:
        wanted = {"name": public_name(options.command), "only": options.repeat}
        shake_id = sandbox.client.call("POST", "shakes/", wanted)["id"]
        return Runner(sandbox.client, shake_id, options.command, options.check).run_attached()


def _report(sandbox: Sandbox, shake_id: int, options: argparse.Namespace) -> Any:
    client, path = sandbox.client, f"shakes/{shake_id}/"
    report = client.call("GET", path)
    link = "" if sandbox.is_on_throwaway else f"{client.url}/{path}"
    show("")
    if options.json:
        print(json.dumps(report, indent=2), flush=True)
    else:
        print_result(report_text(report, link=link, accepted_file=str(options.accepted or FILE_NAME)))
    for kind, file in _files(options).items():
        client.download(f"{path}{kind}/", content := io.BytesIO())
        write_output(file, content.getvalue().decode())
    return report


def _files(options: argparse.Namespace) -> dict[str, Path]:
    return {kind: file for kind in ("junit", "html") if (file := getattr(options, kind))}
