"""AWS::DynamoDB::GlobalTable as the plain table of its first replica."""

from typing import Any

from console.designer.formats.conforming import split
from console.designer.formats.kept import HOME_REGION, SIDES, TABLE, Kept, with_gaps
from console.designer.formats.members import as_list, as_map, member, present
from console.designer.formats.notes import Notes
from console.designer.formats.scaling import POLICY, read_scaling
from console.designer.formats.stand_ins import StandIn, text_of
from console.designer.formats.tally import Tally
from storeengine.items.types import Document

GLOBAL_PROPERTIES = ("MultiRegionConsistency", "GlobalTableWitnesses", "GlobalTableSourceArn", "TableType")
PER_REPLICA = (
    "ContributorInsightsSpecification",
    "DeletionProtectionEnabled",
    "KinesisStreamSpecification",
    "PointInTimeRecoverySpecification",
    "ResourcePolicy",
    "TableClass",
    "Tags",
)
CAPACITY = [f"{side}{mode}ThroughputSettings" for side in SIDES for mode in ("Provisioned", "OnDemand")]

_INDEXES = "GlobalSecondaryIndexes"


def from_global_table(properties: Document, kept: Kept, notes: Notes) -> Document:
    lacking, properties = split(properties, ("Replicas", *GLOBAL_PROPERTIES))
    first, *others = _replicas(lacking.pop("Replicas", None), notes) or [{}]
    for name in lacking:
        notes.kept(name)
    kept.global_properties = with_gaps(lacking)
    if first:
        home = split(first, (_INDEXES, *CAPACITY, *PER_REPLICA))[1]
        kept.replicas = with_gaps([home, *(_apart(each, first) for each in others)])
    table, local = _plain(properties, first, TABLE, kept, notes), _indexes(first)
    if isinstance(table.get(_INDEXES), list):
        indexes = table[_INDEXES] = list(table[_INDEXES])
        for place, index in enumerate(indexes):
            if isinstance(index, dict):
                name = str(text_of(member(index, "IndexName")))
                own = local.pop(name, {})
                indexes[place] = split(own, CAPACITY)[1] | _plain(index, own, name, kept, notes)
    for name in local:
        notes.left_out(f"what the first replica says of {name}", "the table has no such index")
    return table


def _replicas(listed: Any, notes: Notes) -> list[Document]:
    """The stack's own Region comes first, wherever it was. CDK has it last."""
    replicas = []
    for each in as_list(listed) or [listed]:
        if isinstance(each, StandIn):
            notes.stood_in("A replica", each, None)
        elif region := member(each, "Region"):
            replicas.append({"Region": text_of(region)} | split(each, ["Region"])[1])
        elif each is not None:
            notes.left_out("a replica", "it has no Region")
    return sorted(replicas, key=lambda each: with_gaps(each["Region"]) != HOME_REGION)


def _indexes(replica: Document) -> dict[str, Document]:
    listed = as_list(member(replica, _INDEXES))
    return {str(text_of(member(each, "IndexName"))): split(as_map(each), ["IndexName"])[1] for each in listed}


def _apart(replica: Document, first: Document) -> Document:
    """Without the capacity and class that it shares with the first, so that those follow the design."""

    def own(given: Document, usual: Document) -> Document:
        shared = (*CAPACITY, "TableClass")
        return {name: each for name, each in given.items() if name not in shared or each != usual.get(name)}

    indexes = {name: own(each, _indexes(first).get(name, {})) for name, each in _indexes(replica).items()}
    listed = [{"IndexName": name, **each} for name, each in indexes.items() if each]
    return own(split(replica, [_INDEXES])[1], first) | present(GlobalSecondaryIndexes=listed)


def _plain(shared: Document, replica: Document, name: str, kept: Kept, notes: Notes) -> Document:
    """A table or index, with what its replica adds."""
    given, rest = split(shared, CAPACITY)
    capacity = Tally(given | split(replica, CAPACITY)[0])
    units, caps = {}, {}
    for side in SIDES:
        settings = f"{side}ProvisionedThroughputSettings"
        automatic = capacity.take(settings, f"{side}CapacityAutoScalingSettings")
        if scaling := read_scaling(automatic, member(automatic, POLICY), name, side, notes):
            kept.scaling.setdefault(name, {})[side] = scaling
        fixed = capacity.take(settings, f"{side}CapacityUnits")
        units[f"{side}CapacityUnits"] = fixed or member(automatic, "MinCapacity")
        cap = f"Max{side}RequestUnits"
        caps[cap] = capacity.take(f"{side}OnDemandThroughputSettings", cap)
    for path in capacity.left():
        notes.unknown(path + (name and f" of the index {name}"))
    own = split(replica, PER_REPLICA)[0]
    return rest | own | present(ProvisionedThroughput=present(**units), OnDemandThroughput=present(**caps))
