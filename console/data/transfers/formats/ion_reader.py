"""Items in Amazon Ion, text or binary, as DynamoDB exports them or as bare structs.

The library tells no lines, so a row's line is its place among the values. In AWS's exports that is the same.
"""

import base64
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from console.common.files.errors import FileError
from console.common.files.members import distinct_members
from console.data.transfers.formats.json_records import bare_item
from console.data.transfers.formats.rows import MAX_ROW_CHARACTERS, ReadOptions, Row, row_too_long
from storeengine.errors import ValidationError
from storeengine.items import values
from storeengine.items.schema import TableDefinition
from storeengine.items.types import Value

TEXT_ION = re.compile(r"(?:\s|//.*|/\*(?s:.*?)\*/)*+(?:\$ion_1_0\b|(?:\[\s*)?\{\s*[A-Za-z_$][\w$]*\s*:)")
"""Its version marker, or a struct whose first name has no quotes, which JSON would need."""

_SETS = {"$dynamodb_SS": "S", "$dynamodb_NS": "N", "$dynamodb_BS": "B"}
_MAX_NOTES = 20


class IonReader:
    format = "ion"

    def __init__(
        self, blocks: Callable[[], Iterator[bytes]], table: TableDefinition, options: ReadOptions
    ) -> None:
        if options.types or options.decimal or options.source:
            raise FileError("The file is in Amazon Ion, which takes no column types, decimal mark or source.")
        try:
            from amazon.ion import simpleion
        except ImportError:
            raise FileError(
                "The file is in Amazon Ion, whose library, amazon-ion, is not installed. It comes with "
                "Ringside on Python 3.11 to 3.13. Use one of those, or export the table as DynamoDB JSON."
            ) from None
        self._ion = simpleion
        self._blocks = blocks
        self._keys = table.keys
        self.notes: list[str] = []
        self.columns: list[tuple[str, str]] = []

    def __iter__(self) -> Iterator[Row]:
        feed = _Feed(self._blocks())
        line = 0
        try:
            # Not `load`, whose fallback in pure Python reads UTF-8 as Latin-1.
            for found in self._ion.load_extension(
                feed, single_value=False, parse_eagerly=False, text_buffer_size_limit=1 << 20
            ):
                size = feed.take_size()
                for record in found if isinstance(found, list) else [found]:
                    line += 1
                    yield self._row(line, record, size)
                    size = 0
                feed.line = line + 1
        except (self._ion.IonException, ValueError, ArithmeticError) as error:
            raise feed.error or FileError(
                f"The file is not valid Amazon Ion, or is cut short, at value {line + 1:,}: "
                f"{str(error).strip().removesuffix('.'):.200}."
            ) from None
        if feed.error:
            raise feed.error

    def _row(self, line: int, found: Any, size: int) -> Row:
        try:
            record = _with_dicts(found)
            if not isinstance(record, dict):
                raise ValidationError("An item must be an Ion struct.")
            # An incremental export has this around each change.
            if record.keys() == {"Record"} and isinstance(record["Record"], dict):
                record = record["Record"]
            item = {name: self._value(each, 1) for name, each in bare_item(record, self._keys).items()}
        except ValidationError as error:
            return Row(line, None, error.message)
        except RecursionError:
            return Row(line, None, values.TOO_DEEP)
        return Row(line, item, "", size)

    def _value(self, found: Any, level: int) -> Value:
        if isinstance(found, dict | list) and level > values.MAX_LEVELS:
            raise ValidationError(values.TOO_DEEP)
        if isinstance(found, dict):
            return {"M": {name: self._value(each, level + 1) for name, each in found.items()}}
        for annotation in found.ion_annotations:
            if annotation.text in _SETS:
                return self._set(found, annotation.text)
            self._note(f"The annotation {annotation.text!s:.60} is left out.")
        if isinstance(found, list):
            return {"L": [self._value(_with_dicts(each), level + 1) for each in found]}
        return self._scalar(found)

    def _set(self, found: Any, annotation: str) -> Value:
        kind = _SETS[annotation]
        members = [self._scalar(each) for each in found] if isinstance(found, list) else [{}]
        if any(kind not in member for member in members):
            raise ValidationError(f"{annotation} must be a list whose members are all of type {kind}.")
        return {f"{kind}S": [member[kind] for member in members]}

    def _scalar(self, found: Any) -> Value:
        if isinstance(found, self._ion.IonPyNull):
            return {"NULL": True}
        match found.ion_type.name:
            case "STRING":
                return {"S": str(found)}
            case "DECIMAL":
                return {"N": str(found)}
            case "INT" if found.bit_length() < 1000:
                return {"N": str(int(found))}
            case "FLOAT" if math.isfinite(found):
                return {"N": repr(float(found))}
            case "INT" | "FLOAT":
                raise ValidationError("A number is infinite, too large or not a number.")
            case "BOOL":
                return {"BOOL": bool(found)}
            case "BLOB" | "CLOB":
                return {"B": base64.b64encode(found).decode()}
            case "SYMBOL" if found.text is not None:
                self._note("Symbols, which are words without double quotes, are stored as text.")
                return {"S": found.text}
            case "TIMESTAMP":
                self._note("Timestamps are stored as text.")
                text = self._ion.dumps(found, binary=False, omit_version_marker=True)
                return {"S": text.rpartition("::")[2]}
        raise ValidationError(f"An Ion {found.ion_type.name.lower()} cannot be stored here.")

    def _note(self, note: str) -> None:
        if note not in self.notes and len(self.notes) < _MAX_NOTES:
            self.notes.append(note)


def _with_dicts(found: Any) -> Any:
    """A struct may have a name twice, and a dict may not."""
    if not hasattr(found, "get_all_values"):
        return found
    members = distinct_members([(name, _with_dicts(each)) for name, each in found.items()])
    if None in members:
        raise ValidationError("A field's name is a symbol whose text is not in the file.")
    return members


class _Feed:
    """A file for the library, which neither limits a value nor lets an error of its file through."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._held = b""
        self._size = 0
        self.line = 1
        self.error: Exception | None = None

    def take_size(self) -> int:
        """The bytes given out since the last call."""
        size, self._size = self._size, 0
        return size

    def read(self, size: int) -> bytes:
        try:
            if self._size > MAX_ROW_CHARACTERS:
                raise row_too_long(self.line)
            self._held = self._held or next(filter(None, self._blocks), b"")
        except Exception as error:
            self.error = self.error or error
            return b""
        data, self._held = self._held[:size], self._held[size:]
        self._size += len(data)
        return data
