"""The resources of a template."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from console.designer.formats.intrinsics import Template
from console.designer.formats.members import as_map, member
from console.designer.formats.notes import Notes
from console.designer.formats.stand_ins import StandIn, text_of
from storeengine.items.types import Document


@dataclass(frozen=True, slots=True)
class Resource:
    name: str
    type: str
    body: Document
    template: Template

    def get(self, name: str) -> Any:
        return self.template.value(member(self.body, name))


def resources_in(section: Document, template: Template, notes: Notes) -> Iterator[Resource]:
    for name, body in section.items():
        match name.split("::")[:2], body:
            case ["Fn", "ForEach"], [str(variable), collection, dict(repeated)]:
                values = template.value(collection)
                if isinstance(values, StandIn):
                    notes.stood_in(name, values, str(values))
                for value in values if isinstance(values, list) else [values]:
                    inner = template.within_loop(variable, text_of(value))
                    named = {_name_in_loop(inner, key): each for key, each in repeated.items()}
                    yield from resources_in(named, inner, notes)
            case ["Fn", "Transform"], _:
                notes.add("Resources that come from Fn::Transform are not read.")
            case _:
                yield Resource(str(name), text_of(member(body, "Type")).strip(), as_map(body), template)


def _name_in_loop(template: Template, name: str) -> str:
    if name.startswith("Fn::"):
        return name
    return re.sub(r"[^A-Za-z0-9]", "", text_of(template.value({"Fn::Sub": name.replace("&{", "${")})))
