"""Roles: targets that a drill describes and does not name, so that it fits any cluster."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from storeengine.items.types import Document

EACH_NODE, EACH_ZONE = "each-node", "each-zone"
SAME_NODE, SAME_ZONE = "same-node", "same-zone"
HOME_REGION, OTHER_REGION = REGION_ROLES = "home-region", "other-region"


@dataclass
class Cast:
    """Gives each role a name, at the moment when it is needed."""

    zone_of: Mapping[str, str]
    chance: random.Random
    leads: Mapping[str, int] = field(default_factory=dict)
    """How many ranges each node leads. Whoever asks keeps it fresh."""
    regions: Sequence[str] = ()
    """The home Region first."""
    last_node: str = ""
    last_zone: str = ""

    @property
    def zones(self) -> list[str]:
        return sorted(set(self.zone_of.values()))

    @property
    def nodes(self) -> list[str]:
        """Zone by zone."""
        return sorted(self.zone_of, key=self.zone_of.__getitem__)

    def load(self, place: str) -> int:
        return sum(self.leads.get(node, 0) for node, zone in self.zone_of.items() if place in (node, zone))

    def node(self, target: str) -> str:
        role = _NODE_ROLES.get(target)
        self.last_node = role(self) if role else target
        self.last_zone = self.zone_of.get(self.last_node, self.last_zone)
        return self.last_node

    def zone(self, target: str) -> str:
        role = _ZONE_ROLES.get(target)
        self.last_zone = role(self) if role else target
        return self.last_zone

    def region(self, target: str) -> str:
        return dict(zip(REGION_ROLES, self.regions, strict=False)).get(target, target)

    def fill(self, body: Document) -> Document:
        """A fault's body with names in place of its roles."""
        return _renamed(body, self.node, self.zone, self.region)

    def hit_by(self, body: Document) -> set[str]:
        """The nodes that a filled body names, by themselves or by their zone."""
        named = {body.get("node"), *body.get("nodes", ())}
        return {node for node, zone in self.zone_of.items() if node in named or zone == body.get("zone")}


_NODE_ROLES: dict[str, Callable[[Cast], str]] = {
    "busiest-leader": lambda cast: max(cast.nodes, key=cast.load),
    "quietest-node": lambda cast: min(cast.nodes, key=cast.load),
    "first-node": lambda cast: cast.nodes[0],
    "random-node": lambda cast: cast.chance.choice(cast.nodes),
    SAME_NODE: lambda cast: cast.last_node,
}
_ZONE_ROLES: dict[str, Callable[[Cast], str]] = {
    "busiest-zone": lambda cast: max(cast.zones, key=cast.load),
    "first-zone": lambda cast: cast.zones[0],
    "last-zone": lambda cast: cast.zones[-1],
    "random-zone": lambda cast: cast.chance.choice(cast.zones),
    SAME_ZONE: lambda cast: cast.last_zone,
}
NODE_ROLES = (*_NODE_ROLES, EACH_NODE)
ZONE_ROLES = (*_ZONE_ROLES, EACH_ZONE)


def spelled(target: object) -> str:
    """`the busiest leader` is `busiest-leader`."""
    return "-".join(str(target).split()).removeprefix("the-").removeprefix("a-")


def respelled(body: Document) -> Document:
    def tidy(target: str) -> str:
        return role if (role := spelled(target)) in NODE_ROLES + ZONE_ROLES + REGION_ROLES else target

    return _renamed(body, tidy, tidy, tidy)


def targets(body: Document) -> tuple[list[str], list[str]]:
    """The nodes and the zones of a fault's body, be they names or roles."""
    nodes = [body["node"]] if "node" in body else list(body.get("nodes", ()))
    return nodes, [body[name] for name in ("from_zone", "zone") if name in body]


def _renamed(
    body: Document, node: Callable[[str], str], zone: Callable[[str], str], region: Callable[[str], str]
) -> Document:
    renamers = {"from_zone": zone, "zone": zone, "node": node, "region": region}
    renamed = body | {name: rename(body[name]) for name, rename in renamers.items() if name in body}
    if "nodes" in body:
        renamed["nodes"] = list(dict.fromkeys(map(node, body["nodes"])))
    return renamed
