"""All experiments, in the order in which they are shown."""

import pkgutil
from functools import cache
from importlib import import_module

from console.experiments import guides
from console.experiments.experiment import Experiment
from storeengine.errors import ResourceNotFoundError


@cache
def experiments() -> list[Experiment]:
    names = (f"{guides.__name__}.{module.name}" for module in pkgutil.iter_modules(guides.__path__))
    return sorted((import_module(name).EXPERIMENT for name in names), key=lambda one: one.number)


def find(name: str) -> Experiment:
    for experiment in experiments():
        if experiment.name == name:
            return experiment
    raise ResourceNotFoundError(f"There is no experiment {name}.")
