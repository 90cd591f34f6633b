"""Numbers in text sort keys. They keep their order only while they are whole, not negative and padded."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from console.designer.model import key_templates
from console.designer.model.blueprints import Blueprint
from console.designer.model.made_up import possible_size
from console.designer.model.specimens import Specimen
from storeengine.errors import RequestError
from storeengine.items.numbers import parse_number
from storeengine.items.schema import IndexKeys


@dataclass(frozen=True, slots=True)
class TextNumber:
    key: str
    name: str
    width: int
    """The digits that it is padded to."""
    wanted_width: int | None
    """None if no padding helps, as a sample is negative or has a fraction."""


def numbers_sorted_as_text(blueprint: Blueprint, specimen: Specimen, keys: IndexKeys) -> Iterator[TextNumber]:
    """A number that is also in the partition key is the same throughout a partition, so it orders nothing."""
    fixed = {name for key in keys.partition for name in specimen.fields_of(key.name)}
    for key in keys.sort:
        for _, name, width in key_templates.parts_of(specimen.templates.get(key.name, "")):
            if key.type == "N" or not name or name in fixed or specimen.attributes[name].type != "N":
                continue
            attribute, seen = specimen.attributes[name], _sampled(blueprint, specimen, name)
            digits = max(map(len, (str((attribute.distinct or 1) - 1), *seen)))
            if not all(map(str.isdigit, seen)):
                yield TextNumber(key.name, name, width, None)
            elif width < digits:
                typical = 2 * (possible_size("N", attribute.size) - 1)
                yield TextNumber(key.name, name, width, max(digits, typical))


def _sampled(blueprint: Blueprint, specimen: Specimen, name: str) -> list[str]:
    numbers = []
    for text in blueprint.sampled(specimen, name, "N"):
        with suppress(RequestError):
            numbers.append(parse_number(text))
    return numbers
