"""Text that a template leaves to be decided when it is deployed."""

import re
from collections.abc import Iterable
from typing import Any, Self

from console.common.files.errors import FileError

MAX_TEXT_CHARACTERS = 100_000
MAX_STEPS = 300_000
# Low enough for Python's stack, as each level takes a few frames.
MAX_LEVELS = 100


class StandIn(str):
    """A guess at such text.

    `causes` say what was missing. `template` is the text as Fn::Sub would have it, with a name for each gap.
    """

    causes: tuple[str, ...]
    template: str

    def __new__(cls, text: str, causes: Iterable[str], template: str) -> Self:
        made = super().__new__(cls, text)
        made.causes, made.template = tuple(dict.fromkeys(causes)), template
        return made

    @property
    def cause(self) -> str:
        return " and ".join(self.causes)


def gap(name: str, cause: str, guess: str | None = None) -> StandIn:
    words = re.findall(r"[A-Za-z0-9]+", name) or ["Value"]
    label = name if name.startswith("AWS::") else "".join(word[0].upper() + word[1:] for word in words)
    return StandIn(guess or "-".join(words), [cause], f"${{{label}}}")


def text_of(value: Any) -> str:
    """A scalar as CloudFormation reads it where it wants text."""
    if isinstance(value, str):
        return value if isinstance(value, StandIn) else str(value)
    if isinstance(value, list | dict):
        return gap("Value", "a list or map where text belongs")
    return "" if value is None else str(value).lower()


def escaped(text: str) -> str:
    """For Fn::Sub."""
    return text.replace("${", "${!")


def joined(values: Iterable[Any]) -> str:
    """A stand-in if any part is one."""
    parts = [text_of(value) for value in values]
    if sum(map(len, parts)) > MAX_TEXT_CHARACTERS:
        raise FileError(f"A value of the template grows past {MAX_TEXT_CHARACTERS:,} characters.")
    causes = [cause for part in parts if isinstance(part, StandIn) for cause in part.causes]
    if not causes:
        return "".join(parts)
    template = "".join(part.template if isinstance(part, StandIn) else escaped(part) for part in parts)
    return StandIn("".join(parts), causes, template)


def inheriting(value: Any, *sources: Any) -> Any:
    """`value` was picked or cut by `sources`, so it is no surer than they are."""
    causes = [cause for source in sources if isinstance(source, StandIn) for cause in source.causes]
    if not causes or value is None or isinstance(value, list | dict):
        return value
    text = text_of(value)
    return StandIn(text, causes, text.template if isinstance(text, StandIn) else escaped(text))


class Effort:
    """Bounds the work on a template, whose values can refer to each other and so multiply."""

    def __init__(self) -> None:
        self._steps = 0
        self._level = 0

    def spend(self, value: Any) -> None:
        self._steps += 1 + (len(value) // 50 if isinstance(value, str) else 0)
        if self._steps > MAX_STEPS:
            raise FileError(f"The template's references expand to more than {MAX_STEPS:,} values.")

    def __enter__(self) -> None:
        self.spend(None)
        self._level += 1
        if self._level > MAX_LEVELS:
            raise FileError(
                f"The template's references form a circle, or are nested more than {MAX_LEVELS} levels deep."
            )

    def __exit__(self, *_: object) -> None:
        self._level -= 1
