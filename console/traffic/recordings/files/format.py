"""The file. It holds only what two runs of one deterministic program have in common."""

import json
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Struct

from console.common.files.decoding import whole_text
from console.common.files.errors import FileError
from console.common.files.members import distinct_members
from console.common.files.nesting import check_depth
from console.traffic.model.patterns import Part, Pattern

FORMAT = "ringside-recording"
VERSION = 1
MAX_FILE_BYTES = 8 << 20
MAX_PATTERNS = 10_000

_Count: TypeAlias = Annotated[int, Meta(ge=0, le=10**14)]
_Amount: TypeAlias = Annotated[float, Meta(ge=0, le=1e15)]
_Word: TypeAlias = Annotated[str, Meta(pattern=r"\A[\w.]{1,100}\Z")]
_Lane: TypeAlias = Annotated[str, Meta(pattern=r"\A[^/]+(/[^/]+)?\Z")]


class Entry(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A pattern and its totals. Attempts that a client has to repeat are in none of them."""

    operation: _Word
    parts: Annotated[tuple[Part, ...], Meta(min_length=1)]
    calls: _Count | None = None
    """None for an operation that is polled, and so is called a varying number of times."""
    errors: dict[_Word, _Count] = {}
    scanned: _Count = 0
    returned: _Count = 0
    whole_scans: _Amount = 0
    """How often it read to the end of its table or index, and so would cost more on a larger one."""
    read_units: dict[_Lane, _Amount] = {}
    write_units: dict[_Lane, _Amount] = {}
    """By "table" or "table/index". They include those of failed conditions, which AWS bills."""

    @property
    def pattern(self) -> Pattern:
        return Pattern(self.operation, self.parts)

    @property
    def id(self) -> str:
        return self.pattern.digest[:8]

    @property
    def reads(self) -> float:
        return sum(self.read_units.values())

    @property
    def writes(self) -> float:
        return sum(self.write_units.values())

    @property
    def scans(self) -> set[tuple[str, str]]:
        """The tables and indexes that it scans, be that with Scan or with PartiQL."""
        return {(part.table, part.index) for part in self.parts if part.action == "scan"}


class RecordingFile(Struct, forbid_unknown_fields=True):
    patterns: Annotated[list[Entry], Meta(max_length=MAX_PATTERNS)]
    incomplete: bool = False
    """Its command failed, or some requests were not counted."""


def write(file: RecordingFile) -> str:
    """Each figure and each part has a line of its own, so that a changed line shows what changed."""
    head = {"format": FORMAT, "version": VERSION} | ({"incomplete": True} if file.incomplete else {})
    entries = [
        _block("{}", [_member(name, value) for name, value in msgspec.to_builtins(entry).items()], 2)
        for entry in file.patterns
    ]
    members = [_member(name, value) for name, value in head.items()]
    return _block("{}", [*members, f'"patterns": {_block("[]", entries, 1)}'], 0) + "\n"


def read(data: bytes) -> RecordingFile:
    document = _parsed(whole_text(data, MAX_FILE_BYTES))
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise FileError("This is not a recording. `ringside record` writes one.")
    version = document.pop("version", None)
    if type(version) is not int or version < 1:
        raise FileError("The recording is damaged: its `version` must be a whole number from 1 up.")
    if version > VERSION:
        raise FileError(
            f"The recording has version {version!r:.20}, and this Ringside reads up to {VERSION}. "
            "Upgrade Ringside."
        )
    try:
        file = msgspec.convert(document, RecordingFile)
        distinct = {entry.pattern.digest for entry in file.patterns}
        msgspec.json.encode(file)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise FileError(f"The recording is damaged: {error!s:.300}.") from None
    if len(distinct) < len(file.patterns):
        raise FileError("The recording lists a pattern twice, as after a merge. Record it again.")
    if any(not entry.calls and entry.reads + entry.writes for entry in file.patterns):
        raise FileError("The recording is damaged: a pattern has units but no `calls`.")
    return file


def _parsed(text: str) -> Any:
    check_depth(text)
    try:
        return json.loads(text, object_pairs_hook=distinct_members)
    except ValueError as error:
        if "\n<<<<<<< " in text:
            raise FileError("The recording holds a merge conflict. Record it again.") from None
        raise FileError(f"This is not a recording, as it is not JSON: {error}.") from None


def _member(name: str, value: Any) -> str:
    text = _block("[]", list(map(_line, value)), 3) if name == "parts" else _line(value)
    return f'"{name}": {text}'


def _line(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _block(brackets: str, lines: list[str], depth: int) -> str:
    indent = "\n" + "  " * depth
    inner = ",".join(f"{indent}  {line}" for line in lines)
    return f"{brackets[0]}{inner}{indent if lines else ''}{brackets[1]}"
