"""Older archives hold auto scaling as records of their own, where a table's definition now has it."""

from collections.abc import Mapping
from dataclasses import replace
from time import time
from typing import Any

from console.cluster.catalog.tables import entries
from storeengine import regions
from storeengine.items.scaling import ScalingTarget, Tracking
from storeengine.operations.tables.scaling import with_targets

LABEL = "costs.scalingpolicy"


def load(fields: Mapping[str, Any], new_ids: Mapping[int, int]) -> None:
    table = entries.with_id(new_ids.get(fields["table"], 0))
    if table is None or table.definition.throughput is None:
        return
    names = {0: "", **{index.serial: index.name for index in table.definition.global_indexes}}
    if (index := names.get(fields["serial"])) is None:
        return
    now = int(time())
    target = ScalingTarget(index, fields["direction"], fields["min_units"], fields["max_units"], now, now)
    target = replace(
        target, tracking=Tracking(fields["target_percent"], now), time_scale=fields["time_scale"]
    )
    with regions.place_of(table):
        entries.update(table.name, lambda current: with_targets(current.definition, [target]))
