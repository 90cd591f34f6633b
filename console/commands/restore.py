"""`ringside restore`."""

import sys

from console.archive.errors import ArchiveError
from console.commands.archives import DATA_HELP, choose_cluster, working
from console.commands.parsing import parser_for
from console.commands.terminal import STANDARD_STREAM, seekable, show, tell
from console.common.launching.errors import LaunchError


def main(arguments: list[str]) -> int:
    parser = parser_for(
        "restore", "Fill an empty cluster from a file that `ringside backup` wrote.", DATA_HELP
    )
    parser.add_argument("file", metavar="FILE", help="the archive to read, or - for standard input")
    parser.add_argument("--check", action="store_true", help="only check the file; needs no cluster")
    options = parser.parse_args(arguments)
    if not options.check:
        choose_cluster(options.data)
    if options.file == STANDARD_STREAM and sys.stdin.isatty():
        raise LaunchError("An archive cannot be typed. Name a file, or pipe one in.")
    with seekable(options.file) as source, working("" if options.check else "Nothing was restored."):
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
