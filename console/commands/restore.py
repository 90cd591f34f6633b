"""`ringside restore`."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from console.archive.errors import ArchiveError
from console.commands.archives import STANDARD_STREAM, choose_cluster, parser_for, show, working
from console.commands.transfers import tell
from console.common.launching.errors import LaunchError


def parser() -> argparse.ArgumentParser:
    made = parser_for(
        "restore",
        "Fill an empty cluster from a file that `ringside backup` wrote.",
        "the archive to read, or - for standard input",
    )
    made.add_argument("--check", action="store_true", help="only check the file; needs no cluster")
    return made


def main(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    if not options.check:
        choose_cluster(options.data)
    with _opened(options.file) as source, working("" if options.check else "Nothing was restored."):
        from console.access.audit.commands import recording_command
        from console.archive.inventory import Inventory
        from console.archive.release import check_release
        from console.archive.restoring import restore

        show("Checking the archive")
        inventory = Inventory.of(source)
        contents = f"{inventory.began_at:%Y-%m-%d %H:%M:%S} UTC: {inventory.summary()}."
        if options.check:
            lines = [f"The archive is sound. It was begun at {contents}"]
        else:
            size = source.tell()
            check_release()  # Before the audit is written to.
            with recording_command("cluster.restore", options.file, ArchiveError) as details:
                notes = restore(source, inventory, lambda: show(f"Restored {source.tell() / size:.0%}"))
                details["restored"] = inventory.summary()
            lines = [f"Restored the archive of {contents}", *notes]
    tell("\n".join(lines))
    return 0


@contextmanager
def _opened(name: str) -> Iterator[IO[bytes]]:
    """It is read once to check it and again to restore it, so a pipe is first copied to a temporary file."""
    if name == STANDARD_STREAM and sys.stdin.isatty():
        raise LaunchError("An archive cannot be typed. Name a file, or pipe one in.")
    with ExitStack() as stack:
        source: IO[bytes]
        source = sys.stdin.buffer if name == STANDARD_STREAM else stack.enter_context(Path(name).open("rb"))
        if not source.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(source, copy)
            source = copy
        yield source
