"""The Serverless Framework's variables, as far as the file alone decides them.

The server's own environment and files are never consulted: `${env:X}` and `${file(x)}` get stand-ins.
"""

import re
from typing import Any

from console.designer.formats.members import as_map
from console.designer.formats.stand_ins import Effort, StandIn, gap, inheriting, joined, text_of
from storeengine.items.types import Document

# `${Name}` and `${AWS::Region}` are left for Fn::Sub.
VARIABLE = re.compile(r"\$\{\s*(?=[a-z][\w.-]*(?::(?!:)|\())")

_PSEUDO_PARAMETER = re.compile(r"#\{(AWS::\w+)\}")
_PROVIDER_DEFAULTS = {"stage": "dev", "region": "us-east-1"}
_LITERAL = re.compile(r"""'([^']*)'|"([^"]*)"|(-?[0-9.]+|true|false)""")
_CLOSERS = {"{": "}", "(": ")", "'": "'", '"': '"'}


class Variables:
    def __init__(self, document: Document, effort: Effort) -> None:
        self._document = document
        self._effort = effort
        self._open_paths: list[str] = []

    def expand(self, node: Any) -> Any:
        with self._effort:
            if isinstance(node, dict):
                return {text_of(self.expand(name)): self.expand(each) for name, each in node.items()}
            if isinstance(node, list):
                return [self.expand(each) for each in node]
            self._effort.spend(node)
            return self._text(node) if type(node) is str else node

    def _text(self, text: str) -> Any:
        if _PSEUDO_PARAMETER.search(text) and not VARIABLE.search(text):
            return {"Fn::Sub": _PSEUDO_PARAMETER.sub(r"${\1}", text)}
        parts: list[Any] = []
        place = 0
        while (start := VARIABLE.search(text, place)) and (found := _alternatives(text, start.end())):
            parts += [text[place : start.start()], self._first_known(found[0])]
            place = found[1]
        if not parts:
            return text
        # A variable that is the whole text may stand for a list or a map.
        return (
            parts[1]
            if len(parts) == 2 and not parts[0] and place == len(text)
            else joined([*parts, text[place:]])
        )

    def _first_known(self, alternatives: list[str]) -> Any:
        guesses = []
        for source in alternatives:
            if literal := _LITERAL.fullmatch(source):
                return self.expand(literal[literal.lastindex or 0])
            if source == "null":
                return None
            expanded = self.expand(source)
            address = text_of(expanded)
            value = inheriting(self._look_up(address), *([expanded] if address != source else []))
            if value is not None and not isinstance(value, StandIn):
                return value
            guesses += [value] if value is not None else []
        name = re.split(r"[:./]", alternatives[0])[-1]
        return guesses[0] if guesses else gap(name, f"the variable ${{{alternatives[0]}}}", _guess(name))

    def _look_up(self, address: str) -> Any:
        source, _, path = (each.strip() for each in address.partition(":"))
        match source, path:
            case ("sls", "stage") | ("aws", "region"):
                return self._own(f"provider.{path}")
            case "aws", "accountId":
                return gap("AWS::AccountId", "the variable ${aws:accountId}", "000000000000")
            case "self", _:
                return self._own(path)
            case "param", _:
                stages = (text_of(self._own("provider.stage")), "default")
                paths = [each for stage in stages for each in (f"params.{stage}", f"stages.{stage}.params")]
                return next(
                    (value for each in paths if (value := self._own(f"{each}.{path}")) is not None), None
                )
        return None

    def _own(self, path: str) -> Any:
        if path in self._open_paths:
            return None
        self._open_paths.append(path)
        found = self._at(path)
        self._open_paths.pop()
        if path == "service" and isinstance(found, dict):
            return found.get("name")
        if found is None and path == "service.name":
            return self._own("service")
        if found is None and path.startswith("provider."):
            return _PROVIDER_DEFAULTS.get(path.removeprefix("provider."))
        return found

    def _at(self, path: str) -> Any:
        node: Any = self._document
        for step in filter(None, path.split(".")):
            if isinstance(node, str):
                node = self.expand(node)
            members = (
                {str(place): each for place, each in enumerate(node)} if isinstance(node, list) else node
            )
            node = as_map(members).get(step)
        return self.expand(node)


def _guess(name: str) -> str | None:
    return _PROVIDER_DEFAULTS.get(name.lower())


def _alternatives(text: str, start: int) -> tuple[list[str], int] | None:
    """The comma-separated sources of the variable that opens before `start`, and where it ends."""
    sources, awaited = [], ["}"]
    for place in range(start, len(text)):
        character = text[place]
        if character == awaited[-1]:
            awaited.pop()
        elif character in _CLOSERS and awaited[-1] not in "'\"":
            awaited.append(_CLOSERS[character])
        if not awaited or (character == "," and len(awaited) == 1):
            sources.append(text[start:place].strip())
            start = place + 1
        if not awaited:
            return sources, start
    return None
