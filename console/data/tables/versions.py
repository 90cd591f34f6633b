"""Versions as the REST API shows them. Dots are too wide for JSON's numbers, so actors get names."""

from collections.abc import Callable, Collection, Sequence
from functools import reduce

from storeengine.items.schema import Table
from storeengine.items.types import Document, Item
from storeengine.leaderless.clocks import Clock, Dot, actor_name, actor_of, counter_of
from storeengine.leaderless.merging import Reading
from storeengine.leaderless.versions import Version
from storeengine.operations.requests.keys import key_attributes

# Past this the pasts cannot be told apart at a glance, and comparing them all takes cubic time.
MAX_ANCESTORS = 16


def describe_reading(
    reading: Reading, nodes: Collection[str], show: Callable[[Item], Item] = dict
) -> Document:
    """`versions` are what the merge rule gives the application, and `siblings` what the nodes hold."""
    pasts = _pasts(reading.versions)
    siblings = [
        {
            "Item": version.item and show(version.item.decode()),
            **describe_version(version, nodes),
            "parents": _nearest(pasts, version.seen),
        }
        for version in reading.versions
    ]
    return {
        "versions": [{"Item": show(item.decode())} for item in reading.items],
        "siblings": siblings,
        "ancestors": [
            {"clock": describe_clock(past, nodes), "parents": _nearest(pasts[:place], past)}
            for place, past in enumerate(pasts)
        ],
    }


def describe_version(version: Version, nodes: Collection[str]) -> Document:
    return {
        "dot": describe_dot(version.dot, nodes),
        "clock": describe_clock(version.clock, nodes),
        "written_at": version.written_at,
        "zone": version.zone,
    }


def describe_dot(dot: Dot, nodes: Collection[str]) -> str:
    return f"{actor_name(actor_of(dot), nodes)}:{counter_of(dot)}"


def describe_clock(clock: Clock, nodes: Collection[str]) -> list[str]:
    """One text for each actor, such as `n1.3fa2:1-4,6`."""
    return [f"{actor_name(actor, nodes)}:{_counters(runs)}" for actor, runs in clock.by_actor().items()]


def key_of(table: Table, conflict: Reading) -> Item:
    item = next(version.item for version in conflict.versions if version.item)
    return key_attributes(table.definition.keys, item.decode())


def describe_place(table: Table, key: Item) -> Document:
    names = [attribute.name for attribute in table.definition.keys.attributes]
    return {"table": table.name, "Key": key, "key_names": names}


def _counters(runs: list[tuple[int, int]]) -> str:
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


def _pasts(versions: Sequence[Version]) -> list[Clock]:
    """What each writer had seen, and what they all had. Each comes after those that it descends from."""
    seen = list(dict.fromkeys(version.seen for version in versions if version.seen.runs))[:MAX_ANCESTORS]
    if seen and (common := reduce(_common, seen)).runs and common not in seen:
        seen.append(common)
    return sorted(seen, key=lambda past: sum(high - low for low, high in past.runs))


def _common(left: Clock, right: Clock) -> Clock:
    overlaps = ((max(one[0], other[0]), min(one[1], other[1])) for one in left.runs for other in right.runs)
    return Clock(tuple((low, high) for low, high in overlaps if low < high))


def _nearest(pasts: Sequence[Clock], clock: Clock) -> list[int]:
    """The pasts that `clock` descends from, other than through another of them."""
    below = [place for place, past in enumerate(pasts) if clock.descends(past)]
    return [
        one for one in below if not any(other > one and pasts[other].descends(pasts[one]) for other in below)
    ]
