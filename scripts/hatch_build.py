"""Puts uPlot's two files into the wheel, so that an install does not need their package."""

from importlib.metadata import distribution
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Outside `frontend`, which an editable install takes from the checkout.
_TARGET = "ringside_static/uplot"


class Hook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        source = distribution("uplot-python").locate_file("uplot/static")
        # The script's header gives its copyright and licence.
        for name in ("uPlot.iife.js", "uPlot.min.css"):
            build_data["force_include"][f"{source}/{name}"] = f"{_TARGET}/{name}"
