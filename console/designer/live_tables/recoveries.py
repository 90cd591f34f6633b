"""The point-in-time recovery that a design asks for, in each Region. Where it is silent, nothing changes."""

from collections.abc import Iterator
from dataclasses import dataclass

from console.cluster.catalog import region_list
from console.cluster.catalog.tables import members
from console.designer.formats.kept import RECOVERY, Kept, kept_of
from console.designer.formats.recovery import recovery_days, specification
from console.designer.model.design import TableDesign
from storeengine import regions
from storeengine.items.schema import Table


@dataclass(frozen=True, slots=True)
class RecoveryChange:
    region: str
    days: int
    text: str
    destructive: bool


def plan_recoveries(design: TableDesign, live: Table | None) -> Iterator[RecoveryChange]:
    """Without `live`, for a table that has just been created. A new replica starts without recovery."""
    here, known = region_list.name_of(regions.current()), region_list.names()
    present = {
        region_list.name_of(one.region): one.definition.recovery.days
        for one in (members.replicas_of(live) if live else ())
        if one.definition.recovery
    }
    for region, days in _wanted(kept_of(design), here).items():
        if days is not None and region in known and days != present.get(region):
            is_shorter = days < present.get(region, 0)
            place = "" if region == here else f" in {region}"
            text = f"Keep {days} day{'s' * (days != 1)} of history{place}, for point-in-time recovery."
            yield RecoveryChange(region, days, text + " Older history is deleted." * is_shorter, is_shorter)


def kept_with_recovery(kept: Kept, live: Table) -> Kept:
    """What a design of a live table keeps, with the periods of its replicas."""
    for replica in members.replicas_of(live):
        if recovery := replica.definition.recovery:
            name = region_list.name_of(replica.region)
            others = [one for one in kept.replicas[1:] if one.get("Region") == name]
            for holder in others or ([kept.properties] if replica is live else []):
                holder[RECOVERY] = specification(recovery.days)
    return kept


def _wanted(kept: Kept, here: str) -> dict[str, int | None]:
    """The first replica stands for the Region of the deploy, unless the design names that Region."""
    named = {
        name: recovery_days(one if place else kept.properties)
        for place, one in enumerate(kept.replicas)
        if isinstance(name := one.get("Region"), str)
    }
    if here in named:
        return named
    first = kept.replicas[0].get("Region") if kept.replicas else None
    return {here: recovery_days(kept.properties)} | {
        name: days for name, days in named.items() if name != first
    }
