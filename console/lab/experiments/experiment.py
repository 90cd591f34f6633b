"""What an experiment is."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from console.lab.experiments.figures import Result
from console.lab.experiments.lab import Lab
from console.lab.workloads.settings import Setting, resolve

Values = Mapping[str, Any]

_HELPER = re.compile(r"^from [\w.]+\.scripts\.(\w+) import .*\n", re.MULTILINE)
_IMPORT = re.compile(r"^(?:from|import) .*\n", re.MULTILINE)
_CONSTANTS = re.compile(r"^([A-Z_, ]+) = .*", re.MULTILINE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Experiment:
    """In its prose, backticks mark code."""

    number: int
    name: str
    title: str
    question: str
    method: Sequence[str]
    """What a run does, step by step."""
    lesson: str
    """Why the store behaves so, and what to do about it. It is shown after the result."""
    settings: Sequence[Setting]
    run: Callable[[Lab, Values], Result]
    variations: Mapping[str, Values] | None = None
    """Settings worth trying next, such as the control case, by what to call them."""
    faults: str = ""
    """What other tables will feel of its faults, if anything."""
    is_computed: bool = False
    check: Callable[[Values], None] | None = None
    """Raises SettingError for settings that do not go together."""
    constants: Values | None = None
    """What the scripts need beside the settings."""

    def resolve(self, given: Values) -> dict[str, Any]:
        """Every setting's value. Raises SettingError."""
        values = resolve(self.settings, given)
        if self.check:
            self.check(values)
        return values

    def code(self, values: Values) -> str:
        """Its file of scripts/ as one program. Constants that are named after settings take their values."""
        known = {name.upper(): value for name, value in {**(self.constants or {}), **values}.items()}

        def filled(line: re.Match[str]) -> str:
            names = line[1].split(", ")
            return (
                f"{line[1]} = {', '.join(repr(known[one]) for one in names)}"
                if names[0] in known
                else line[0]
            )

        source = _with_helpers(self.name.replace("-", "_"), set())
        imports = sorted(set(_IMPORT.findall(source)), key=lambda line: (line.startswith("from"), line))
        body = _CONSTANTS.sub(filled, _IMPORT.sub("", source))
        return re.sub(r"\n{4,}", "\n\n\n", f"{''.join(imports)}\n\n{body}")


def _with_helpers(script: str, included: set[str]) -> str:
    """Whoever pastes the code has no other script to import, so those that it uses come before it."""
    included.add(script)
    source = (files(__package__) / "scripts" / f"{script}.py").read_text("utf-8")
    helpers = [_with_helpers(one, included) for one in _HELPER.findall(source) if one not in included]
    return "\n\n".join([*helpers, _HELPER.sub("", source)])
