"""Converts a variable's value to its type, which also fills in the defaults of `optional` attributes."""

from typing import Any

from console.designer.formats.stand_ins import StandIn
from console.designer.formats.terraform.expressions import Scope
from console.designer.formats.terraform.syntax import Node, bare_name, parts, word
from console.designer.formats.terraform.values import Members, to_flag, to_list, to_map, to_number, to_text

_SCALARS = {"string": to_text, "number": to_number, "bool": to_flag}


def converted(value: Any, kind: Node, scope: Scope) -> Any:
    scope.effort.spend(value)
    name, arguments = _constructor(kind)
    if name == "optional" and arguments:
        is_defaulted = value is None and len(arguments) > 1
        return converted(scope.value(arguments[1]) if is_defaulted else value, arguments[0], scope)
    if value is None or isinstance(value, StandIn):
        return value
    match name, arguments:
        case "list" | "set", [inner]:
            values = [converted(each, inner, scope) for each in to_list(value)]
            return Members.of(values) if name == "set" else values
        case "map", [inner]:
            return {key: converted(each, inner, scope) for key, each in to_map(value).items()}
        case "object", [inner] if parts(inner) and parts(inner)[0].data == "object":
            kinds = {word(key).strip('"'): each for key, each in map(parts, parts(parts(inner)[0]))}
            return {key: converted(to_map(value).get(key), each, scope) for key, each in kinds.items()}
    return _SCALARS[name](value) if name in _SCALARS else value


def _constructor(kind: Node) -> tuple[str, list[Node]]:
    inner = parts(kind)
    if inner and inner[0].data == "function_call":
        name, *arguments = parts(inner[0])
        return word(name), parts(arguments[-1]) if arguments else []
    return bare_name(kind) or "", []
