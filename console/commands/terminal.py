"""The commands' standard streams. Standard output is for results, which may be piped on."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

STANDARD_STREAM = "-"


def tell(text: str) -> None:
    print(text, file=sys.stderr)


def print_result(text: str) -> None:
    """For users' own names, which the terminal's encoding may lack."""
    encoding = sys.stdout.encoding
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def show(status: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{status[:79]}", end="", file=sys.stderr, flush=True)


@contextmanager
def seekable(name: str) -> Iterator[IO[bytes]]:
    """A file or standard input, to be measured or read twice. A pipe is saved first."""
    with nullcontext(sys.stdin.buffer) if name == STANDARD_STREAM else Path(name).open("rb") as source:
        if source.seekable():
            yield source
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(source, copy)
            copy.seek(0)
            yield copy
