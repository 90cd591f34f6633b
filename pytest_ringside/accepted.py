"""The file in a user's repository that lists the findings of shakes that they have accepted."""

import json
import re
from pathlib import Path

from pytest_ringside.errors import RingsideError

FILE_NAME = ".ringside-accepted"

_ID = re.compile(r"[a-z-]{1,40}:[A-Za-z]{1,60}:[0-9a-f]{16}")
_EXAMPLE = "resent:PutItem:0123456789abcdef"


def find_accepted(folder: Path) -> Path | None:
    """The nearest one, up to the repository's root. Outside a repository, only the folder's own counts."""
    folders = [folder.resolve(), *folder.resolve().parents]
    root = next((place for place, one in enumerate(folders) if (one / ".git").exists()), 0)
    return next((one / FILE_NAME for one in folders[: root + 1] if (one / FILE_NAME).exists()), None)


def read_accepted(file: Path | None) -> list[str]:
    """The id that starts each line. What follows it is for people."""
    if file is None:
        return []
    try:
        data = file.read_bytes()
    except OSError as error:
        raise RingsideError(f"{file} cannot be read: {error.strerror}.") from error
    # Ids are ASCII, so a comment in any other encoding does no harm.
    text = data.decode(json.detect_encoding(data), "replace")
    ids = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        # Files that were joined have a byte order mark in the middle.
        if words := line.lstrip("\ufeff").partition("#")[0].split():
            if not _ID.fullmatch(words[0]):
                raise RingsideError(
                    f"{file}, line {number}: {words[0][:80]!r} is not the id of a finding, such as "
                    f"{_EXAMPLE}. Start a comment with #."
                )
            ids.append(words[0])
    return list(dict.fromkeys(ids))
