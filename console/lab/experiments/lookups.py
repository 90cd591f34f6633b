"""Finding a key in Chord and in Ringside, and what a new node moves. Computed: no node is asked."""

import random
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from console.lab.experiments.chord import Chord
from storeengine.ring.placement import REPLICA_COUNT, RingNode, place
from storeengine.ring.plans import moves, replan
from storeengine.ring.tokens import RANGE_COUNT, TOKEN_BYTES

RING_SIZES = tuple(1 << power for power in range(1, 13))
# With more nodes than replicas, Ringside would leave some empty.
MAX_GROWN_NODES = RANGE_COUNT * REPLICA_COUNT - 1

_BITS = 8 * TOKEN_BYTES
_LOOKUPS = 200
_NEWCOMERS = 50
_KEYS_EACH = 400
_ZONES = "abc"


@dataclass(frozen=True, slots=True)
class Walk:
    """`path` begins with the node that asks, and `steps` are the distances between its nodes."""

    path: list[int]
    steps: list[int]


@dataclass(frozen=True, slots=True)
class Routing:
    """The state is the number of nodes that one party must know. Ringside always takes one hop."""

    nodes: int
    chord_mean_hops: float
    chord_most_hops: int
    chord_state: float
    ringside_state: int


@dataclass(frozen=True, slots=True)
class Moved:
    """Shares of the data, from 0 to 1. `fair` is what the new node should end up with."""

    modulo: float
    chord: float
    ringside: float
    fair: float


def walk(bits: int, start: int, key: int) -> Walk:
    """On a ring with a node at every one of its 2 ** `bits` places."""
    ring = Chord(range(1 << bits), bits)
    path = ring.route(start, key)
    return Walk(path, [ring.distance(*hop) for hop in pairwise(path)])


def routing(nodes: int, seed: int) -> Routing:
    """Random keys from random nodes, which sit at random places as if their names were hashed."""
    chance = random.Random(seed)
    ring = Chord(_places(chance, nodes), _BITS)
    askers = chance.choices(ring.nodes, k=_LOOKUPS)
    hops = [len(ring.route(asker, chance.getrandbits(_BITS))) - 1 for asker in askers]
    return Routing(nodes, fmean(hops), max(hops), fmean(len(ring.fingers(asker)) for asker in askers), nodes)


def moved_by_a_new_node(nodes: int, seed: int) -> Moved:
    """One newcomer's share in Chord is a matter of luck, so many are tried."""
    chance = random.Random(seed)
    modulo: list[bool] = []
    chord: list[bool] = []
    for _ in range(_NEWCOMERS):
        places, keys = _places(chance, nodes + 1), _places(chance, _KEYS_EACH)
        before, after = Chord(places[:-1], _BITS), Chord(places, _BITS)
        modulo += (key % nodes != key % (nodes + 1) for key in keys)
        chord += (before.owner(key) != after.owner(key) for key in keys)
    return Moved(fmean(modulo), fmean(chord), _replicas_moved(nodes), 1 / (nodes + 1))


def _replicas_moved(nodes: int) -> float:
    """By the planner that real changes to the ring use."""
    grown = [RingNode(f"n{number + 1}", _ZONES[number % len(_ZONES)]) for number in range(nodes + 1)]
    before = place(grown[:-1], RANGE_COUNT)
    arrivals = sum(len(move.arriving) for move in moves(before, replan(before, grown, grown[-1].name)))
    return arrivals / sum(map(len, before))


def _places(chance: random.Random, count: int) -> list[int]:
    return [chance.getrandbits(_BITS) for _ in range(count)]
