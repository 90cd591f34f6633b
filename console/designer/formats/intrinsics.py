"""CloudFormation's functions, as far as the template alone decides them."""

import base64
import json
import re
from collections.abc import Callable
from typing import Any

from console.designer.formats.members import as_list, as_map
from console.designer.formats.stand_ins import Effort, StandIn, gap, inheriting, joined, text_of
from storeengine.items.types import Document

PSEUDO_PARAMETERS = {
    "AWS::AccountId": "000000000000",
    "AWS::Partition": "aws",
    "AWS::Region": "us-east-1",
    "AWS::StackName": "stack",
    "AWS::StackId": "stack",
    "AWS::URLSuffix": "amazonaws.com",
}
SUBSTITUTION = re.compile(r"\$\{(!|[^${}]+\})")
"""Splits the text of Fn::Sub. The group is `!` for an escape, or else a name and its closing brace."""

_DYNAMIC_REFERENCE = re.compile(r"\{\{resolve:([^{}]+)\}\}")


class Template:
    """Gives None for AWS::NoValue, and a StandIn for what only a deployment knows."""

    def __init__(self, document: Document, effort: Effort, loop_values: Document | None = None) -> None:
        self._document = document
        self._effort = effort
        self._loop_values = loop_values or {}

    def within_loop(self, name: str, value: Any) -> "Template":
        return Template(self._document, self._effort, self._loop_values | {name: value})

    def value(self, node: Any) -> Any:
        with self._effort:
            found = self._value(node)
        self._effort.spend(found)
        return found

    def condition(self, name: Any) -> Any:
        """True or False; or a stand-in for one of them."""
        definition = self._section("Conditions").get(text_of(name))
        if definition is None:
            return gap(text_of(name), f"the undefined condition {name}", "true")
        return self._test(definition)

    def substitute(self, text: str, values: Document | None = None) -> str:
        def piece(token: str) -> Any:
            name = token[:-1].strip()
            if token == "!":
                return "${"
            if values and name in values:
                return values[name]
            return self._attribute(name) if "." in name else self._reference(name)

        pieces = SUBSTITUTION.split(text)
        done = joined(piece(each) if place % 2 else each for place, each in enumerate(pieces))
        return text_of(inheriting(done, text)) if pieces[1:] else text

    def _section(self, name: str) -> Document:
        return as_map(self._document.get(name))

    def _value(self, node: Any) -> Any:
        if isinstance(node, list):
            return [value for each in node if (value := self.value(each)) is not None]
        if isinstance(node, str):
            return _without_dynamic_references(node)
        if not isinstance(node, dict):
            return node
        if len(node) == 1 and ((name := next(iter(node))) == "Ref" or name.startswith("Fn::")):
            return self._call(name, node[name])
        return {name: value for name, each in node.items() if (value := self.value(each)) is not None}

    def _call(self, name: str, argument: Any) -> Any:
        # Arguments keep their places, and the branch that is not taken is not looked at.
        match name, argument:
            case "Fn::If", [condition, if_true, if_false]:
                verdict = self.condition(condition)
                return inheriting(self.value(if_true if is_true(verdict) else if_false), verdict)
            case "Fn::Sub", str():
                return _without_dynamic_references(self.substitute(argument))
        given = (
            [self.value(each) for each in argument] if isinstance(argument, list) else self.value(argument)
        )
        match name, given:
            case "Ref", str():
                return self._reference(given)
            case "Fn::GetAtt", str() | [str(), str()]:
                return self._attribute(given if isinstance(given, str) else ".".join(given))
            case "Fn::Sub", [str(text), *values]:
                return self.substitute(text, as_map(values[0]) if values else None)
            case "Fn::FindInMap", [mapping, first, second, *options]:
                return self._mapped(text_of(mapping), text_of(first), text_of(second), options)
            case "Fn::ImportValue", str():
                return gap(given, f"the export {given} of another stack")
        return _computed(name, given)

    def _reference(self, name: str) -> Any:
        if name == "AWS::NoValue":
            return None
        if name in self._loop_values:
            return self._loop_values[name]
        if name in PSEUDO_PARAMETERS:
            return gap(name, name, PSEUDO_PARAMETERS[name])
        if name in self._section("Parameters"):
            return self._parameter(name, as_map(self._section("Parameters")[name]))
        if name in self._section("Resources"):
            return gap(name, f"the resource {name}")
        return gap(name, f"the undefined name {name}")

    def _parameter(self, name: str, parameter: Document) -> Any:
        kind, default = text_of(parameter.get("Type")), parameter.get("Default")
        if kind.startswith("AWS::SSM::Parameter::Value"):
            return gap(name, f"the parameter {name} (read from Parameter Store)")
        if default is None:
            guesses = [*as_list(parameter.get("AllowedValues")), parameter.get("MinValue")]
            return gap(name, f"the parameter {name} (no default)", text_of(guesses[0]))
        self._effort.spend(default)
        if kind == "CommaDelimitedList" or kind.startswith("List<"):
            members = default if isinstance(default, list) else text_of(default).split(",")
            return self.value([text_of(each).strip() for each in members])
        return self.value(default)

    def _attribute(self, path: str) -> StandIn:
        return gap(path, f"the attribute {path}")

    def _mapped(self, mapping: str, first: str, second: str, options: list[Any]) -> Any:
        found: Any = self._section("Mappings")
        for key in (mapping, first, second):
            choices = as_map(found)
            # Any row is a better guess than none when the key is itself a guess.
            found = choices.get(key, next(iter(choices.values()), None) if isinstance(key, StandIn) else None)
        if found is None and options:
            found = as_map(options[0]).get("DefaultValue")
        if found is None:
            return gap(second, f"the missing mapping {mapping}.{first}.{second}")
        return inheriting(self.value(found), mapping, first, second)

    def _test(self, node: Any) -> Any:
        with self._effort:
            match node:
                case {"Condition": name}:
                    return self.condition(name)
                case {"Fn::Equals": [left, right]}:
                    left, right = self.value(left), self.value(right)
                    return inheriting(text_of(left) == text_of(right), left, right)
                case {"Fn::Not": [operand]}:
                    return self._combined(lambda verdicts: not verdicts[0], [operand])
                case {"Fn::And": [*operands]}:
                    return self._combined(all, operands)
                case {"Fn::Or": [*operands]}:
                    return self._combined(any, operands)
            return self.value(node)

    def _combined(self, combine: Callable[[list[bool]], bool], operands: list[Any]) -> Any:
        verdicts = [self._test(each) for each in operands]
        return inheriting(combine([is_true(each) for each in verdicts]), *verdicts)


def is_true(verdict: Any) -> bool:
    return text_of(verdict).lower() == "true"


def _computed(name: str, given: Any) -> Any:
    """The functions that need nothing but their arguments."""
    match name, given:
        case "Fn::Join", [str(separator), [*parts]]:
            return joined([each for part in parts for each in (separator, part)][1:])
        case "Fn::Split", [str(separator), str(text)] if separator:
            return [inheriting(part, text) for part in text.split(separator)]
        case "Fn::Select", [place, [*choices]]:
            if text_of(place) in map(str, range(len(choices))):
                return inheriting(choices[int(place)], place)
            if choices and isinstance(choices[-1], StandIn):
                return choices[-1]
        case "Fn::Join" | "Fn::Select", [_, StandIn() as whole]:
            return whole
        case "Fn::Length", [*members]:
            return len(members)
        case "Fn::Base64", str():
            return inheriting(base64.b64encode(given.encode()).decode(), given)
        case "Fn::ToJsonString", _:
            return joined([json.dumps(given, separators=(",", ":"))])
    return gap(name.removeprefix("Fn::"), f"a call of {name} that Ringside cannot work out")


def _without_dynamic_references(text: str) -> str:
    pieces = _DYNAMIC_REFERENCE.split(text)
    if not pieces[1:]:
        return text
    return joined(
        gap(each.partition(":")[2], f"the dynamic reference {each}") if place % 2 else each
        for place, each in enumerate(pieces)
    )
