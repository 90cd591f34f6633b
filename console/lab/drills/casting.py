"""The live cluster's nodes, as a drill's roles see them."""

from collections import Counter
from random import Random

from console.cluster.catalog import region_list
from console.cluster.models import Node, Range
from console.lab.drills.roles import Cast
from storeengine.ring.members import node_name


def cast(seed: int) -> Cast:
    return Cast(dict(Node.objects.values_list("name", "zone")), Random(seed), leads(), region_list.names())


def leads() -> Counter[str]:
    return Counter(map(node_name, Range.objects.values_list("leader", flat=True)))
