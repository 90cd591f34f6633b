"""A bill and its alternatives as JSON: what estimates of designs, live tables and the calculator share."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import get_args

from storeengine.capacity.assumptions import Assumptions, Mode, TableClass
from storeengine.capacity.bill import break_even, monthly_bill, total_usd
from storeengine.capacity.calls import Step
from storeengine.capacity.limits import TABLE_QUOTA_UNITS, Direction
from storeengine.capacity.loads import Load, Share, shares_of
from storeengine.capacity.prices import Prices
from storeengine.items.types import Document

MODE_TITLES: dict[Mode, str] = {
    "on_demand": "On demand",
    "provisioned": "Provisioned for the peak",
    "auto_scaled": "Auto-scaled",
    "reserved_1y": "Reserved for 1 year",
    "reserved_3y": "Reserved for 3 years",
}


def report(loads: Sequence[Load], assumptions: Assumptions, prices: Prices) -> Document:
    lines = monthly_bill(loads, assumptions, prices)
    table_class = assumptions.table_class or (loads[0].table_class if loads else "STANDARD")
    warnings = (text for share in shares_of(loads, assumptions) for text in _warnings(share, assumptions))
    return {
        "monthly_usd": total_usd(lines),
        "bill": [{"name": line.name, "arithmetic": line.arithmetic, "usd": line.usd} for line in lines],
        "sources": [_source(load, assumptions, prices) for load in loads],
        "options": [_option(mode, loads, assumptions, prices) for mode in MODE_TITLES],
        "break_even": {direction: break_even(direction, table_class, prices) for direction in Direction},
        "warnings": list(dict.fromkeys(warnings)),
        "assumptions": asdict(assumptions),
        "prices": prices.label,
    }


def own_usd(loads: Sequence[Load], assumptions: Assumptions, prices: Prices) -> float:
    """What some loads cost alone, without the parts of a bill that belong to no table."""
    return total_usd(monthly_bill(loads, replace(assumptions, free_tier=False, stream_reads_per_s=0), prices))


def pattern_row(name: str, table: str, rate: float, steps: Sequence[Step], on_demand_usd: float) -> Document:
    return {
        "name": name,
        "table": table,
        "calls_per_s": rate,
        **{f"{direction}_units": units_of(steps, direction) for direction in Direction},
        "monthly_usd": on_demand_usd,
        "steps": [asdict(step) for step in steps],
    }


def traffic_usd(loads: Sequence[Load], assumptions: Assumptions, prices: Prices) -> float:
    """On demand, the one mode in which a pattern has a price of its own."""
    return own_usd(loads, replace(assumptions, mode="on_demand"), prices)


def units_of(steps: Sequence[Step], direction: Direction) -> float:
    return sum(step.units for step in steps if step.direction is direction)


def _source(load: Load, assumptions: Assumptions, prices: Prices) -> Document:
    shares = list(shares_of([load], assumptions))
    return {
        "table": load.table,
        "index": load.index,
        "read_units": load.read_units,
        "write_units": load.write_units,
        "storage_bytes": load.storage_bytes,
        "regions": len(shares),
        "recovered_regions": sum(share.copy.has_recovery for share in shares),
        "monthly_usd": own_usd([load], assumptions, prices),
    }


def _option(mode: Mode, loads: Sequence[Load], assumptions: Assumptions, prices: Prices) -> Document:
    """The cost in each table class. Standard-IA cannot be reserved."""
    costs = {
        table_class: None
        if mode.startswith("reserved") and table_class != "STANDARD"
        else total_usd(monthly_bill(loads, replace(assumptions, mode=mode, table_class=table_class), prices))
        for table_class in get_args(TableClass)
    }
    return {"mode": mode, "title": MODE_TITLES[mode], "monthly_usd": costs}


def _warnings(share: Share, assumptions: Assumptions) -> list[str]:
    load = share.load
    subject = f"The index {load.index}" if load.index else f"The table {load.table}"
    warnings = []
    for direction, units in zip(Direction, (share.used(Direction.READ), load.write_units), strict=True):
        needs = f"{subject} needs {units:,.0f} {direction} units a second"
        defined = share.defined(direction) if assumptions.mode is None else None
        if units > TABLE_QUOTA_UNITS:
            warnings.append(f"{needs}, past AWS's default quota of {TABLE_QUOTA_UNITS:,}.")
        elif defined is not None and units > defined:
            warnings.append(f"{needs} but is billed for {defined:,}. It would throttle.")
    return warnings
