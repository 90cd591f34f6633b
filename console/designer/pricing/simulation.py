"""The waste, the throttled requests and the cost of each kind of capacity under one demand."""

from collections.abc import Sequence
from dataclasses import dataclass

from storeengine.capacity import elasticity
from storeengine.capacity.assumptions import TableClass
from storeengine.capacity.bill import MONTH_HOURS
from storeengine.capacity.limits import TABLE_QUOTA_UNITS, Direction
from storeengine.capacity.loads import whole_units
from storeengine.capacity.prices import Prices
from storeengine.capacity.scaling import Policy
from storeengine.items.types import Document

MAX_CHART_STEPS = 1500


@dataclass(frozen=True, slots=True)
class Setup:
    direction: Direction
    units_per_request: float
    table_class: TableClass
    policy: Policy
    fixed_units: int | None
    """None is enough for the peak."""


def simulate(rates: Sequence[float], setup: Setup, prices: Prices) -> Document:
    """`rates` are requests a second, one for each minute."""
    demand = [rate * setup.units_per_request for rate in rates]
    fixed_units = setup.fixed_units or min(TABLE_QUOTA_UNITS, whole_units(max(demand)))
    runs = {
        "fixed": elasticity.fixed(demand, fixed_units),
        "auto_scaled": elasticity.auto_scaled(demand, setup.policy),
        "on_demand": elasticity.on_demand(demand, setup.direction),
    }
    step_minutes = -(-len(demand) // MAX_CHART_STEPS)
    return {
        "minutes": len(demand),
        "step_minutes": step_minutes,
        "requests": round(sum(rates) * 60),
        "fixed_units": fixed_units,
        "demand": _charted(demand, step_minutes),
        "outcomes": [_outcome(kind, run, demand, setup, prices, step_minutes) for kind, run in runs.items()],
        "prices": prices.label,
    }


def _outcome(
    kind: str, run: elasticity.Run, demand: Sequence[float], setup: Setup, prices: Prices, step_minutes: int
) -> Document:
    throttled = [wanted - served for wanted, served in zip(demand, run.served, strict=True)]
    if kind == "on_demand":
        usd = sum(run.served) * 60 / 1e6 * prices.of_class(f"{setup.direction}_request", setup.table_class)
        waste = 0.0
    else:
        usd = sum(run.capacity) / 60 * prices.of_class(f"{setup.direction}_capacity", setup.table_class)
        waste = max(0, 1 - sum(run.served) / sum(run.capacity))
    return {
        "kind": kind,
        "usd": usd,
        "monthly_usd": usd * MONTH_HOURS * 60 / len(demand),
        "wasted_share": waste,
        "wasted_usd": waste * usd,
        "throttled_requests": round(sum(throttled) * 60 / setup.units_per_request),
        "capacity": _charted(run.capacity, step_minutes),
        "throttled": _charted(throttled, step_minutes),
    }


def _charted(series: Sequence[float], step_minutes: int) -> list[float]:
    """Each step's highest minute, so that no spike is averaged away."""
    return [round(max(series[at : at + step_minutes]), 2) for at in range(0, len(series), step_minutes)]
