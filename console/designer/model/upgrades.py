"""Gives a design that was written before a member existed the value that keeps its meaning."""

from typing import Any

_RECOVERY = "PointInTimeRecoverySpecification"


def upgraded(document: Any) -> Any:
    """Without `own_regions`, an import has put what all tables shared into the assumptions.

    Anything less than that is its owner's choice, and still holds for every table.
    """
    match document:
        case {"assumptions": dict(given), "tables": [_, *_] as tables} if "own_regions" not in given:
            pass
        case _:
            return document
    assumptions, regions = dict(given), given.get("regions")
    if isinstance(regions, int) and all(len(_replicas(table)) > regions for table in tables):
        assumptions["own_regions"] = False
    if all(map(_has_recovery, tables)):
        if given.get("point_in_time_recovery") is False:
            assumptions.setdefault("own_recovery", False)
        elif not all(_is_recovered(replica) for table in tables for replica in _replicas(table)[1:]):
            # The import looked only at each table's first replica.
            assumptions["point_in_time_recovery"] = False
    return document | {"assumptions": assumptions}


def _replicas(table: Any) -> list[Any]:
    match table:
        case {"kept": {"replicas": list(replicas)}}:
            return replicas
    return []


def _has_recovery(table: Any) -> bool:
    match table:
        case {"kept": {"properties": dict(properties)}}:
            return _RECOVERY in properties
    return False


def _is_recovered(replica: Any) -> bool:
    match replica:
        case {"PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": switch}}:
            return str(switch).lower() != "false"
    return False
