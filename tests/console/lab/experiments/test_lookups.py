import math
import random
from itertools import pairwise

import pytest

from console.lab.experiments.chord import Chord
from console.lab.experiments.lookups import Walk, moved_by_a_new_node, routing, walk


def test_on_sixteen_nodes_2_reaches_15_by_8_4_and_1():
    assert walk(4, 2, 15) == Walk([2, 10, 14, 15], [8, 4, 1])
    assert walk(4, 15, 2).steps == [2, 1]
    assert walk(4, 2, 2).steps == []


def test_every_route_follows_fingers_to_the_first_node_at_or_after_the_key():
    chance = random.Random(1)
    for _ in range(200):
        ring, key = Chord(chance.sample(range(256), chance.randint(1, 30)), 8), chance.randrange(256)
        path = ring.route(chance.choice(ring.nodes), key)
        assert path[-1] == min(ring.nodes, key=lambda node: (node - key) % 256)
        assert all(to in ring.fingers(node) for node, to in pairwise(path))


@pytest.mark.parametrize("nodes", [16, 4096])
def test_chords_hops_and_state_grow_with_the_logarithm(nodes):
    found = routing(nodes, seed=1)
    assert found.chord_mean_hops == pytest.approx(math.log2(nodes) / 2 + 1, abs=0.6)
    assert found.chord_state == pytest.approx(math.log2(nodes), abs=1)


def test_a_new_node_moves_nearly_everything_only_under_modulo():
    moved = moved_by_a_new_node(16, seed=1)
    assert moved.modulo == pytest.approx(16 / 17, abs=0.01)
    assert (moved.chord, moved.ringside) == pytest.approx((1 / 17, 1 / 17), abs=0.025)
