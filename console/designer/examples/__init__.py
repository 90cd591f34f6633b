"""Designs to start from. Each leaves something for the advice to find."""

from console.designer.examples import help_desk, sensors, shop
from console.designer.model.design import Design

_EXAMPLES = {"shop": shop.DESIGN, "sensors": sensors.DESIGN, "help-desk": help_desk.DESIGN}
NAMES = tuple(_EXAMPLES)


def example(name: str) -> Design:
    return _EXAMPLES[name]
