"""All experiments, in the order in which they are shown."""

import pkgutil
from dataclasses import asdict
from functools import cache
from importlib import import_module

from console.lab.experiments import guides
from console.lab.experiments.experiment import Experiment
from console.lab.workloads.settings import Setting
from storeengine.errors import ResourceNotFoundError
from storeengine.items.types import Document


@cache
def experiments() -> list[Experiment]:
    names = (f"{guides.__name__}.{module.name}" for module in pkgutil.iter_modules(guides.__path__))
    return sorted((import_module(name).EXPERIMENT for name in names), key=lambda one: one.number)


def find(name: str) -> Experiment:
    for experiment in experiments():
        if experiment.name == name:
            return experiment
    raise ResourceNotFoundError(f"There is no experiment {name}.")


def describe(experiment: Experiment) -> Document:
    prose = ("number", "name", "title", "question", "method", "lesson", "faults", "is_computed")
    return {name: getattr(experiment, name) for name in prose} | {
        "settings": [*map(_describe_setting, experiment.settings)],
        "variations": experiment.variations or {},
    }


def _describe_setting(setting: Setting) -> Document:
    if isinstance(setting.default, str):
        kind = "choice" if setting.choices else "name"
    else:
        kind = "boolean" if isinstance(setting.default, bool) else "integer"
    return asdict(setting) | {"kind": kind} | ({} if kind == "integer" else {"least": None, "most": None})
