"""`ringside record`."""

import argparse
import io
import os
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlencode

from console.commands.parsing import parser_for
from console.commands.running import child
from console.commands.running.command import NOT_RUN, parse_with_command, sandbox_for
from console.commands.running.outputs import refuse_unwritable, write_output
from console.commands.running.sandboxes import Sandbox
from console.commands.terminal import tell
from console.common.files.errors import FileError
from console.common.launching.errors import LaunchError
from console.traffic.recordings.files.format import RecordingFile, read, write
from console.traffic.recordings.files.names import is_wildcard
from pytest_ringside.variables import confined


def main(arguments: list[str]) -> NoReturn:
    options, status = _parse(arguments), 0
    try:
        refuse_unwritable(options.out)
        with sandbox_for("record", options) as sandbox:
            path = f"recordings/{sandbox.client.call('POST', 'recordings/', {'name': 'record'})['id']}/"
            status = child.run(options.command, confined(os.environ, sandbox.variables))
            file = _finish(sandbox, path, options.name)
        _save(options.out, file, has_failed=status != 0)
    except (LaunchError, FileError) as error:
        tell(str(error))
        status = status or NOT_RUN
    child.exit_as(status)


def _finish(sandbox: Sandbox, path: str, wildcards: list[str]) -> RecordingFile:
    client, text = sandbox.client, io.BytesIO()
    was_running = client.call("GET", path)["is_running"]
    client.call("POST", f"{path}stop/")
    client.download(f"{path}file/?{urlencode({'name': wildcards}, doseq=True)}", text)
    # The sandbox stays if it was there before.
    client.call("DELETE", path)
    file = read(text.getvalue())
    file.incomplete |= not was_running
    return file


def _save(out: Path, file: RecordingFile, *, has_failed: bool) -> None:
    trouble = "Some requests were not counted" if file.incomplete else ""
    if has_failed:
        trouble, file.incomplete = "The command failed", True
    if trouble and out.exists() and out.stat().st_size:
        raise LaunchError(f"{trouble}, so {out} is left as it was.")
    write_output(out, write(file))
    if trouble:
        raise LaunchError(f"{trouble}, so {out} is marked as incomplete.")
    count = len(file.patterns)
    tell(f"Wrote {count} pattern{'s' * (count != 1)} to {out}.")
    if not count:
        tell("The command sent no request to its sandbox. Does it set an endpoint or a key of its own?")


def _wildcard(text: str) -> str:
    if not is_wildcard(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a name with a *, such as 'orders-*'")
    return text


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = parser_for("record", "Run a command in a new sandbox, and write its patterns to a file.")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="where to write them")
    parser.add_argument(
        "--name",
        type=_wildcard,
        action="append",
        default=[],
        metavar="WILDCARD",
        help="a table or queue whose name is partly made up, such as 'orders-*'; repeatable",
    )
    return parse_with_command(parser, arguments, "ringside record --out traffic.json -- npm test")
