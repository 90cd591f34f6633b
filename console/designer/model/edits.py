"""A change to a design, as data that a page can apply to the design's JSON."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from console.designer.model.design import Design
from console.designer.model.problems import Path


@dataclass(frozen=True, slots=True)
class Edit:
    path: Path
    value: Any


def edited(design: Design, edits: Iterable[Edit]) -> Design:
    for edit in edits:
        design = _with(design, edit.path, edit.value)
    return design


def _with(holder: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    step = path[0]
    if isinstance(step, int):
        return (*holder[:step], _with(holder[step], path[1:], value), *holder[step + 1 :])
    return replace(holder, **{step: _with(getattr(holder, step), path[1:], value)})
