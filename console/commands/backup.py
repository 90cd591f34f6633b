"""`ringside backup`."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from console.commands.archives import DATA_HELP, choose_cluster, working
from console.commands.parsing import parser_for
from console.commands.terminal import STANDARD_STREAM, show, tell
from console.common.launching.errors import LaunchError
from console.launcher.files import sync_folder


def main(arguments: list[str]) -> int:
    parser = parser_for("backup", "Save a whole cluster as one file, while it serves.", DATA_HELP)
    parser.add_argument("file", metavar="FILE", help="the archive to write, or - for standard output")
    options = parser.parse_args(arguments)
    choose_cluster(options.data)
    with working("No archive was made."), _opened(options.file) as target:
        from console.access.audit.commands import recording_command
        from console.archive.release import check_release
        from console.archive.saving import save
        from console.cluster.catalog.sandboxes.models import Sandbox

        check_release()  # Before the audit is written to.
        left_out = Sandbox.objects.count()
        # One that fails stays in the audit, as a part of an archive holds its secrets too.
        with recording_command("cluster.backup", options.file) as details:
            inventory = save(target, lambda so_far: show(f"Saved {so_far.summary()}"))
            details["saved"] = inventory.summary()
    tell(f"Saved {inventory.summary()}.")
    if left_out:
        tell(f"An archive holds only the default sandbox. Others that were left out: {left_out}.")
    return 0


@contextmanager
def _opened(name: str) -> Iterator[IO[bytes]]:
    path = Path(name)
    if name == STANDARD_STREAM:
        if sys.stdout.isatty():
            raise LaunchError("An archive is not text. Name a file, or pipe it on.")
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():
        # A pipe or a device must not be replaced.
        with path.open("wb") as target:
            yield target
    elif not path.parent.is_dir():
        raise LaunchError(f"There is no folder {path.parent}.")
    else:
        with _replacing(path.resolve()) as target:
            yield target


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """An older file stays until the new one is whole and on disk. Only the owner can read it."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f"{path.name}.", suffix=".partial")
    try:
        with os.fdopen(descriptor, "wb") as target:
            yield target
            target.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    sync_folder(path.parent)
