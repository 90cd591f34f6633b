"""A resource, whether a configuration, a state or a plan describes it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from console.designer.formats.conforming import flag
from console.designer.formats.members import Fraction, as_map, present
from console.designer.formats.notes import Notes
from console.designer.formats.stand_ins import StandIn
from console.designer.formats.terraform.values import after_apply, to_text
from storeengine.items.types import Document

TABLE_TYPE = "aws_dynamodb_table"
MAPPING_TYPE = "aws_lambda_event_source_mapping"
READ_TYPES = ("aws_dynamodb_", "aws_appautoscaling_", "aws_dax_cluster", MAPPING_TYPE)
"""How the types of the resources that bear on tables start."""


@dataclass(frozen=True, slots=True)
class Instance:
    """A nested block is a list of maps in `values`."""

    address: str
    type: str
    values: Document


def table_outputs(address: str, name: Any) -> Document:
    """What other resources know a table by. The stand-in for an ARN has the table's name in it."""
    arn = f"arn:aws:dynamodb:us-east-1:000000000000:table/{name}"
    return {
        "id": name,
        "arn": after_apply(f"{address}.arn", arn),
        "stream_arn": after_apply(f"{address}.stream_arn", f"{arn}/stream/label"),
    }


class Arguments:
    """Those of a block. It keeps count of what was taken, so that the rest can be named."""

    def __init__(self, values: Any, notes: Notes, path: str = "") -> None:
        self._values, self._notes, self._path = dict(as_map(values)), notes, path
        self._inner: list[Arguments] = []

    def take(self, name: str) -> Any:
        """State has empty text for what is not set."""
        value = _plain(self._values.pop(name, None))
        return None if value in ("", [], {}) else value

    def renamed(self, **names: str) -> Document:
        return present(**{name: self.take(source) for name, source in names.items()})

    def is_on(self, name: str) -> bool:
        if isinstance(value := self.take(name), StandIn):
            self._notes.stood_in(self._path + name, value, None)
            return False
        if value is not None and flag(value) is None:
            self._notes.left_out(f"the argument {self._path}{name}", "it is neither true nor false")
        return bool(flag(value))

    def blocks(self, name: str) -> list["Arguments"]:
        given, found = self._values.pop(name, None), []
        for each in given if isinstance(given, list) else [given]:
            if isinstance(each, StandIn):
                self._notes.stood_in(f"The block {self._path}{name}", each, None)
            elif isinstance(each, dict):
                found.append(Arguments(each, self._notes, f"{self._path}{name}."))
            elif each is not None:
                self._notes.left_out(f"the argument {self._path}{name}", "it is not a block")
        self._inner += found
        return found

    def block(self, name: str) -> "Arguments":
        """An empty one if there is none."""
        return next(iter(self.blocks(name)), Arguments({}, self._notes))

    def warn_of_the_rest(self, but: Collection[str] = ()) -> None:
        for path in self._left(but):
            self._notes.left_out(f"the argument {path}", "Ringside does not read it")

    def _left(self, but: Collection[str]) -> Iterator[str]:
        yield from (self._path + name for name, each in self._values.items() if each and name not in but)
        for inner in self._inner:
            yield from inner._left(but)


def _plain(value: Any) -> Any:
    """With numbers as the other formats have them."""
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else Fraction(to_text(value))
    return value
