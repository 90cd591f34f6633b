"""Declarative shapes of requests, checked before anything looks at what a request means.

As in DynamoDB, a wrong JSON type is a SerializationException at once, broken constraints are gathered
into one ValidationException, null stands for absent, and unknown members are ignored. A valid request
builds no paths or messages: a violation learns its path on the way back up.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import islice
from typing import Any, ClassVar, NoReturn

from storeengine.errors import SerializationError, ValidationError

# A message quotes the request, so these keep it small whatever was sent.
_MAX_VIOLATIONS = 20
_MAX_QUOTED_CHARACTERS = 1100
_MAX_QUOTED_MEMBERS = 3
_MAX_QUOTED_DEPTH = 5

_JSON_TYPES: dict[type, str] = {
    bool: "a boolean",
    int: "a whole number",
    float: "a fraction",
    str: "a string",
    list: "a list",
    dict: "an object",
}


@dataclass(frozen=True, slots=True)
class Violation:
    """A broken constraint. `quoted` is the value as the message shows it, or empty to leave it out."""

    quoted: str
    constraint: str
    path: tuple[str, ...] = ()

    def under(self, *steps: str) -> "Violation":
        return replace(self, path=(*steps, *self.path))

    def __str__(self) -> str:
        value = f"Value {self.quoted}" if self.quoted else "Value"
        return f"{value} at '{'.'.join(self.path)}' failed to satisfy constraint: {self.constraint}"


def refuse(violations: Sequence[Violation]) -> NoReturn:
    shown = violations[:_MAX_VIOLATIONS]
    errors = "error" if len(shown) == 1 else "errors"
    raise ValidationError(f"{len(shown)} validation {errors} detected: {'; '.join(map(str, shown))}")


def quote(value: Any) -> str:
    return "null" if value is None else f"'{_render(value, 0)}'"


def _render(value: Any, depth: int) -> str:
    """The value as Java prints it, cut short."""
    if not isinstance(value, list | dict):
        text = str(value)
        return text if len(text) <= _MAX_QUOTED_CHARACTERS else f"{text[:_MAX_QUOTED_CHARACTERS]}..."
    if depth == _MAX_QUOTED_DEPTH:
        return "..."
    more = ", ..." if len(value) > _MAX_QUOTED_MEMBERS else ""
    if isinstance(value, list):
        return f"[{', '.join(_render(member, depth + 1) for member in value[:_MAX_QUOTED_MEMBERS])}{more}]"
    pairs = islice(value.items(), _MAX_QUOTED_MEMBERS)
    return (
        f"{{{', '.join(f'{_render(name, 0)}={_render(member, depth + 1)}' for name, member in pairs)}{more}}}"
    )


def _bounds(measure: str, amount: int, low: int | None, high: int | None) -> list[str]:
    if low is not None and amount < low:
        return [f"Member must have {measure} greater than or equal to {low}"]
    if high is not None and amount > high:
        return [f"Member must have {measure} less than or equal to {high}"]
    return []


def _camel(name: str) -> str:
    return name[0].lower() + name[1:]


@dataclass(frozen=True)
class Shape:
    """`terse` picks DynamoDB's newer wording for a member: its own capitals, and no value."""

    json_type: ClassVar[type]
    _: KW_ONLY
    required: bool = False
    terse: bool = False

    def check(self, name: str, value: Any) -> Sequence[Violation]:
        """The violations in `value`, which is not null. `name` is what an error calls it."""
        if type(value) is not self.json_type:
            found = _JSON_TYPES.get(type(value), "null")
            raise SerializationError(f"{name} must be {_JSON_TYPES[self.json_type]}, not {found}")
        return self._violations(name, value)

    def _violations(self, name: str, value: Any) -> Sequence[Violation]:
        return ()

    def _broken(self, value: Any, constraints: Iterable[str]) -> list[Violation]:
        return [Violation("" if self.terse else self._quote(value), constraint) for constraint in constraints]

    def _quote(self, value: Any) -> str:
        return quote(value)


class Boolean(Shape):
    json_type = bool


class Attributes(Shape):
    """An object whose members a later step validates, such as an item or a map of placeholders."""

    json_type = dict


@dataclass(frozen=True)
class Integer(Shape):
    json_type = int
    minimum: int | None = None
    maximum: int | None = None

    def _violations(self, name: str, value: int) -> Sequence[Violation]:
        if value.bit_length() > 63:
            raise SerializationError(f"{name} does not fit in 64 bits")
        return self._broken(value, _bounds("value", value, self.minimum, self.maximum))


class Number(Shape):
    """Whole or not."""

    json_type = float

    def check(self, name: str, value: Any) -> Sequence[Violation]:
        return () if type(value) is int else super().check(name, value)


class Timestamp(Number):
    """Unix seconds."""


@dataclass(frozen=True)
class Text(Shape):
    json_type = str
    min_length: int | None = None
    max_length: int | None = None
    pattern: re.Pattern[str] | None = None

    def _violations(self, name: str, value: str) -> Sequence[Violation]:
        if not value.isascii():
            try:
                value.encode()
            except UnicodeEncodeError:
                raise SerializationError(f"{name} is not valid Unicode") from None
        broken = _bounds("length", len(value), self.min_length, self.max_length)
        if self.pattern is not None and not self.pattern.fullmatch(value):
            broken.insert(0, f"Member must satisfy regular expression pattern: {self.pattern.pattern}")
        return self._broken(value, broken) if broken else ()


@dataclass(frozen=True)
class Choice(Shape):
    """One of `options`, which are in the order of DynamoDB's message."""

    json_type = str
    options: tuple[str, ...]

    def _violations(self, name: str, value: str) -> Sequence[Violation]:
        if value in self.options:
            return ()
        return self._broken(value, [f"Member must satisfy enum value set: [{', '.join(self.options)}]"])


@dataclass(frozen=True)
class ListOf(Shape):
    json_type = list
    member: Shape
    min_length: int | None = None
    max_length: int | None = None

    def _violations(self, name: str, value: list[Any]) -> Sequence[Violation]:
        found = self._broken(value, _bounds("length", len(value), self.min_length, self.max_length))
        if not found:
            member_name = f"A member of {name}"
            for number, member in enumerate(value, 1):
                found += (
                    each.under(str(number), "member") for each in self.member.check(member_name, member)
                )
        return found

    def _quote(self, value: Any) -> str:
        if value is None or not isinstance(self.member, Structure) or self.member.java_name is None:
            return quote(value)
        shown = [self.member.render(member) for member in value[: _MAX_QUOTED_MEMBERS + 1]]
        return quote(shown)


@dataclass(frozen=True)
class Structure(Shape):
    """An object with known members. `java_name` is what DynamoDB's messages call it, if they do."""

    json_type = dict
    members: dict[str, Shape]
    java_name: str | None = None

    def validate(self, request: Any) -> None:
        if violations := self.check("The request", request):
            refuse(violations)

    def render(self, value: Any) -> str:
        if not isinstance(value, dict):
            return _render(value, 0)
        members = ", ".join(f"{_camel(name)}={_render(value.get(name), 0)}" for name in self.members)
        return f"{self.java_name}({members})"

    def _violations(self, name: str, value: dict[str, Any]) -> Sequence[Violation]:
        found: list[Violation] = []
        for member_name, shape in self.members.items():
            member = value.get(member_name)
            if member is not None:
                violations = shape.check(member_name, member)
            elif shape.required:
                violations = shape._broken(None, ["Member must not be null"])
            else:
                continue
            if violations:
                step = member_name if shape.terse else _camel(member_name)
                found += (violation.under(step) for violation in violations)
        return found
