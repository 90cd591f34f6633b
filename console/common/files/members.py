"""JSON's and YAML's parsers keep the last of two members with one name, which loses the other unsaid."""

from typing import Any

from console.common.files.errors import FileError


class RepeatedNameError(FileError):
    def __init__(self, name: str) -> None:
        super().__init__(f"The name {name!r:.60} is given twice, with different values.")
        self.name = name


def distinct_members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A name may be given twice only with the same value."""
    members = dict(pairs)
    if len(members) < len(pairs):
        for name, value in pairs:
            if members[name] != value:
                raise RepeatedNameError(name)
    return members
