"""Puts uPlot's two files into the wheel, so that an install needs neither their package nor its numpy."""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Outside `frontend`, which an editable install takes from the checkout.
_TARGET = "ringside_static/uplot"


class Hook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        source = distribution("uplot-python").locate_file("uplot/static")
        files = {f"{source}/{name}": name for name in ("uPlot.iife.js", "uPlot.min.css")}
        # The package has only the licence of its own Python code.
        files[str(Path(__file__).with_name("uplot-licence.txt"))] = "LICENSE.txt"
        build_data["force_include"] |= {path: f"{_TARGET}/{name}" for path, name in files.items()}
