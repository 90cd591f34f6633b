"""A pattern's expressions, whose values are blank, as the Designer writes them: with named parameters."""

import re

from console.designer.model import key_templates
from console.designer.model.conditions import quoted, spelled
from console.designer.model.design import Entity
from console.traffic.designs.drafting import names
from console.traffic.model.patterns import Part
from console.traffic.model.templates import BLANK

_WORD = r"(?!(?:AND|OR|NOT|IN|BETWEEN) )[^\s(),.\[\]{}=<>]+"
_NAME = rf"(?<![^ (.]){_WORD}(?: {_WORD})*"
_TOKEN = re.compile(rf"\[\{{\}}\]|\.\{{\}}|\{{\}}|(?P<function>\w+\()|(?P<step>\.)?(?P<name>{_NAME})")
_SECTION = re.compile(r"(?:^| )(SET|REMOVE|ADD|DELETE) ")
_ARGUMENTS = re.compile(r"\([^()]*\)")
_STAND_INS = {"size(": "1", "attribute_type(": "S"}


def key_condition(part: Part, entity: Entity) -> str:
    clauses = []
    for key, operator, template in part.key:
        own = key_templates.names_in(entity.keys.get(key, ""))
        fields = [*own, *(f"{_word(key)}{place or ''}" for place in range(template.count(BLANK)))]
        if template == BLANK:
            fields = [_word(key)]
        name, value = spelled(key), _value(template, fields)
        if operator == "begins_with":
            clauses.append(f"begins_with({name}, {value})")
        elif operator.upper() == "BETWEEN":
            clauses.append(f"{name} BETWEEN {value} AND {_upper_bound(template, fields)}")
        else:
            clauses.append(f"{name} {operator} {value}")
    return " AND ".join(clauses)


def filter_of(text: str) -> tuple[str, dict[str, str]]:
    """With the examples of those parameters that no sample can give."""
    subject, function, used, examples = "value", "", set[str](), {}

    def swap(token: re.Match[str]) -> str:
        nonlocal subject, function
        if token["function"]:
            return token[0]
        if token["name"]:
            if not token["step"]:
                function = next((one for one in _STAND_INS if text.endswith(one, 0, token.start())), "")
            subject = token["name"]
            return (token["step"] or "") + spelled(subject)
        if token[0] != BLANK:
            return "[0]" if token[0].startswith("[") else ".key"
        stem = _word(subject) + ("Size" if function == "size(" else "Type" * (function == "attribute_type("))
        used.add(name := names.free(stem, used, ""))
        if function in _STAND_INS:
            examples[name] = _STAND_INS[function]
        return f'"{{{name}}}"' if function == "attribute_type(" else f"{{{name}}}"

    return _TOKEN.sub(swap, text), examples


def updated_by(part: Part) -> tuple[set[str], set[str]]:
    """The attributes that an update changes, and those that it removes whole."""
    changed, removed = set[str](), set[str]()
    _, *pieces = _SECTION.split(_ARGUMENTS.sub("", _ARGUMENTS.sub("", part.update)))
    for verb, actions in zip(pieces[::2], pieces[1::2], strict=True):
        for action in actions.split(", "):
            path = action.partition(" = ")[0].removesuffix(f" {BLANK}")
            (removed if verb == "REMOVE" and path == top_of(path) else changed).add(top_of(path))
    return changed - {BLANK}, removed - {BLANK}


def top_of(path: str) -> str:
    return re.split(r"[.\[]", path)[0]


def _value(template: str, fields: list[str]) -> str:
    text = names.with_fields(template, fields)
    return text if template == BLANK else quoted(text)


def _upper_bound(template: str, fields: list[str]) -> str:
    """Only the lower bound's template is known."""
    if BLANK not in template:
        return quoted(template + "~")
    last = template.count(BLANK) - 1
    return _value(template, [*fields[:last], f"{fields[last]}End"])


def _word(name: str) -> str:
    return re.sub(r"\W", "_", name)[:100]
