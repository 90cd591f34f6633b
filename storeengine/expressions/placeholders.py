"""A request's ExpressionAttributeNames and ExpressionAttributeValues, shared by all its expressions."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from storeengine.errors import SerializationError, ValidationError
from storeengine.items.sizes import item_size, text_size
from storeengine.items.types import Value
from storeengine.items.values import TOO_DEEP, parse_name, parse_value

_MAX_PLACEHOLDER_BYTES = 255
_MAX_TOTAL_BYTES = 2 * 1024 * 1024
_NAMES = "ExpressionAttributeNames"
_VALUES = "ExpressionAttributeValues"
_SPELLINGS = {_NAMES: re.compile(r"#\w+", re.ASCII), _VALUES: re.compile(r":\w+", re.ASCII)}

_Meaning = TypeVar("_Meaning")


class Placeholders:
    def __init__(self, names: object = None, values: object = None) -> None:
        """Takes the two parameters as they came, or None for one that is absent."""
        self.names: dict[str, str] = {} if names is None else _parse_map(_NAMES, names, _parse_name)
        self.values: dict[str, Value] = {} if values is None else _parse_map(_VALUES, values, parse_value)
        self._used: set[str] = set()
        if self.names or self.values:
            self._check_size()

    def use(self, placeholders: Iterable[str]) -> None:
        """Note that an expression holds these, and refuse any that is not defined."""
        for placeholder in placeholders:
            if placeholder in self.names or placeholder in self.values:
                self._used.add(placeholder)
            elif placeholder[0] == "#":
                raise ValidationError(
                    "An expression attribute name used in the document path is not defined; "
                    f"attribute name: {placeholder}"
                )
            else:
                raise ValidationError(
                    "An expression attribute value used in expression is not defined; "
                    f"attribute value: {placeholder}"
                )

    def check_all_used(self) -> None:
        """Call this once every expression of the request is parsed."""
        if len(self._used) == len(self.names) + len(self.values):
            return
        for parameter, defined in ((_NAMES, self.names), (_VALUES, self.values)):
            if unused := ", ".join(key for key in defined if key not in self._used):
                raise ValidationError(
                    f"Value provided in {parameter} unused in expressions: keys: {{{unused}}}"
                )

    def _check_size(self) -> None:
        size_bytes = item_size(self.values) + text_size("".join([*self.names, *self.names.values()]))
        if size_bytes > _MAX_TOTAL_BYTES:
            raise ValidationError(
                f"The combined size of {_NAMES} and {_VALUES} has exceeded the maximum allowed size; "
                f"size: {size_bytes}"
            )


def _parse_map(parameter: str, raw: object, parse: Callable[[object], _Meaning]) -> dict[str, _Meaning]:
    if not isinstance(raw, dict):
        raise SerializationError(f"{parameter} must be an object")
    if not raw:
        raise ValidationError(f"{parameter} must not be empty")
    is_placeholder = _SPELLINGS[parameter].fullmatch
    meanings = {}
    for key, meaning in raw.items():
        if len(key) > _MAX_PLACEHOLDER_BYTES:
            raise ValidationError(
                f"{parameter} contains invalid key: "
                f"The expression attribute map contains a key that is too long; size of key: {len(key)}"
            )
        if not is_placeholder(key):
            shown = key.encode(errors="replace").decode()
            raise ValidationError(f'{parameter} contains invalid key: Syntax error; key: "{shown}"')
        try:
            meanings[key] = parse(meaning)
        except ValidationError as error:
            if error.message == TOO_DEEP:
                raise
            raise ValidationError(
                f"{parameter} contains invalid value: {error.message} for key {key}"
            ) from None
    return meanings


def _parse_name(raw: object) -> str:
    if raw == "":
        raise ValidationError("Empty attribute name")
    return parse_name(raw)
