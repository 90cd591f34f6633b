"""What an experiment is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from string import Template
from typing import Any

from console.lab.experiments.figures import Result
from console.lab.experiments.lab import Lab
from console.lab.workloads.settings import Setting, resolve

Values = Mapping[str, Any]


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
    scripts: Sequence[str]
    """Files of scripts/, without `.txt`, that together are the code to repeat it."""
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
        """Each `$name` becomes a Python literal."""
        folder = files(__package__) / "scripts"
        source = "".join((folder / f"{name}.txt").read_text("utf-8") for name in self.scripts)
        literals = {name: repr(value) for name, value in {**(self.constants or {}), **values}.items()}
        return Template(source).substitute(literals)
