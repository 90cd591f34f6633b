"""Why requests were throttled, and what to do about it, in plain words."""

from storeengine.capacity.limits import KEY_UNITS, TABLE_QUOTA_UNITS, Cause, Direction
from storeengine.items.schema import Index

_FAULTS = {
    Cause.PROVISIONED: "ran out of provisioned {direction} capacity",
    Cause.MAX_ON_DEMAND: "reached the cap set on its on-demand {direction}s",
    Cause.SCALING: "got {direction}s faster than on-demand capacity grows",
    Cause.QUOTA: f"reached the quota of {TABLE_QUOTA_UNITS:,} {{direction}} units a second",
    Cause.HOT_KEY: "has a partition key that needed over {key_units:,} {direction} units a second",
    Cause.BACKLOG: "fell too far behind its table",
}
_REMEDIES = {
    Cause.PROVISIONED: "Raise its {direction} units, or switch the table to on-demand.",
    Cause.MAX_ON_DEMAND: "Raise or remove the cap.",
    Cause.SCALING: "Ramp up more slowly, or raise its warm throughput.",
    Cause.QUOTA: "Use smaller items, or more tables.",
    Cause.HOT_KEY: "Spread the load over more keys: more capacity will not help.",
    Cause.BACKLOG: "Check that every range is available and that the engine is running.",
}


def explain(index: Index | None, direction: Direction, cause: Cause) -> dict[str, str]:
    subject = f"The index {index.name}" if index else "The table"
    fault = _FAULTS[cause].format(direction=direction, key_units=KEY_UNITS[direction])
    effect = ", which throttled writes to the table" if index and direction is Direction.WRITE else ""
    return {
        "explanation": f"{subject} {fault}{effect}.",
        "remedy": _REMEDIES[cause].format(direction=direction),
    }
