"""Finding a key: Chord's finger tables beside Ringside's one hop."""

from collections.abc import Sequence
from dataclasses import asdict

from console.lab.experiments import lookups
from console.lab.experiments.experiment import Experiment, Values
from console.lab.experiments.figures import Bars, Figure, Lines, Result, Ring
from console.lab.experiments.lab import Lab
from console.lab.experiments.lookups import Moved, Routing, Walk
from console.lab.workloads.settings import Setting, SettingError

_MAX_BITS = 6
_LAST_PLACE = (1 << _MAX_BITS) - 1


def _check(values: Values) -> None:
    places = 1 << values["bits"]
    for name in ("start", "key"):
        if values[name] >= places:
            raise SettingError(name, f"{name} must be from 0 to {places - 1} on a ring of {places} nodes.")


def _run(lab: Lab, values: Values) -> Result:
    places, nodes, seed = 1 << values["bits"], values["nodes"], values["seed"]
    lab.step("Routing random keys through rings of each size")
    walk = lookups.walk(values["bits"], values["start"], values["key"])
    rings = [lookups.routing(size, seed) for size in lookups.RING_SIZES]
    lab.step("Adding a node under each rule")
    moved = lookups.moved_by_a_new_node(nodes, seed)
    way, largest = _way(walk, places), rings[-1]
    return Result(
        conclusion=(
            f"{way} Among {largest.nodes:,} nodes a Chord lookup takes {largest.chord_mean_hops:.1f} hops on "
            f"average, and a node knows about {largest.chord_state:.0f} others; Ringside takes one hop, and "
            f"must know them all. Growing from {nodes} nodes to {nodes + 1} moves {moved.modulo:.0%} of the "
            f"data under `hash mod n`, {moved.chord:.0%} in Chord and {moved.ringside:.0%} in Ringside."
        ),
        figures=[
            Ring(
                "One lookup in Chord",
                places,
                walk.path,
                note="Each hop is the longest that does not pass the key.",
            ),
            *_growth(rings),
            _movement(moved, nodes),
        ],
        facts={"walk": asdict(walk), "routing": [asdict(ring) for ring in rings], "moved": asdict(moved)},
    )


def _way(walk: Walk, places: int) -> str:
    start, owner = walk.path[0], walk.path[-1]
    if not walk.steps:
        return f"On {places} nodes, {start} holds the key itself and needs no hop."
    return f"On {places} nodes, {start} reaches {owner} by {', '.join(f'+{step}' for step in walk.steps)}."


def _growth(rings: Sequence[Routing]) -> list[Figure]:
    sizes = [ring.nodes for ring in rings]
    hops: dict[str, Sequence[float]] = {
        "Chord, mean": [ring.chord_mean_hops for ring in rings],
        "Ringside": [1.0] * len(rings),
        "Chord, most": [ring.chord_most_hops for ring in rings],
    }
    state: dict[str, Sequence[float]] = {
        "Chord": [ring.chord_state for ring in rings],
        "Ringside": [ring.ringside_state for ring in rings],
    }
    return [
        Lines("Hops to find a key", sizes, hops, "Nodes", "Hops", log_x=True),
        Lines("Routing state", sizes, state, "Nodes", "Nodes to know", log_x=True, log_y=True),
    ]


def _movement(moved: Moved, nodes: int) -> Figure:
    shares = {
        "hash mod n": moved.modulo,
        "Chord": moved.chord,
        "Ringside": moved.ringside,
        "A fair share": moved.fair,
    }
    return Bars(
        f"Data that moves when {nodes} nodes become {nodes + 1}",
        list(shares),
        {"Moved": [100 * share for share in shares.values()]},
        "%",
        note=(
            "Chord's is the mean over many newcomers. Ringside keeps one copy in each zone, so a new node "
            "takes its share from its own zone alone."
        ),
    )


EXPERIMENT = Experiment(
    number=9,
    name="lookups",
    title="Finding a key",
    question="How many hops does it take to find a key, and how much data moves when a node joins?",
    method=[
        "Follow one lookup round a small Chord ring, where each node knows only its fingers: the nodes 1, 2, "
        "4, 8 and so on places ahead.",
        f"Route random keys through rings of up to {lookups.RING_SIZES[-1]:,} nodes, and count the hops and "
        "the nodes that each must know. In Ringside every coordinator holds the whole map.",
        "Add a node, and count what changes owner under `hash mod n`, in Chord, and by Ringside's planner.",
    ],
    lesson=(
        "Chord is made for very many nodes that come and go, so nobody knows them all, and a lookup pays "
        "with about half of log₂ n hops. A store in a data centre has few nodes that seldom change: the "
        "whole map is small, and holding it saves every request those hops. Both give a new node about its "
        "fair share and leave the rest in place. Under `hash mod n` a new n changes the owner of most keys."
    ),
    settings=[
        Setting("bits", 4, "The small ring has 2 to this power nodes", least=2, most=_MAX_BITS),
        Setting("start", 2, "The node that asks", least=0, most=_LAST_PLACE),
        Setting("key", 15, "The key that it looks for", least=0, most=_LAST_PLACE),
        Setting("nodes", 6, "Nodes before the new one joins", least=3, most=lookups.MAX_GROWN_NODES),
        Setting("seed", 0, "Seeds the places of nodes and keys", least=0, most=2**32 - 1),
    ],
    variations={
        "Control: the asker holds the key": {"key": 2},
        "The longest way on 64 nodes": {"bits": 6, "start": 0, "key": 63},
        "Join a cluster of 30": {"nodes": 30},
    },
    run=_run,
    check=_check,
    is_computed=True,
)
