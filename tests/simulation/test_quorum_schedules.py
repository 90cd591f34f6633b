from collections import Counter

import pytest

from tests.simulation.quorum_schedule import QuorumSchedule
from tests.simulation.quorum_world import simulate

ROUND_UP = (
    "nummultirange(numrange(dot, dot + 1))",
    "nummultirange(numrange(dot - mod(dot, dots_per_actor()) + 1, dot + 1))",
)
NO_CLOCK_CHECK = ("WHERE NOT held.clock @> dot", "WHERE dot <> ALL (coalesce(held.dots, '{}'))")


def run(nodes, seed, *edits):
    async def story(world):
        return await QuorumSchedule(world).run(), world.seen

    return simulate(nodes, story, *edits, seed=seed)


def check_seeds(nodes, seeds):
    total = Counter()
    for seed in seeds:
        problems, seen = run(nodes, seed)
        assert problems == [], f"seed {seed}"
        total += seen
    # A pass means little unless the schedules reached the hard cases.
    outcomes = [("write", outcome) for outcome in ("ok", "unknown", "refused")]
    calls = [("Absorb", "late"), ("AbsorbBuffered", "ok")]
    for case in ["conflict", "read repair", "hint", "anti-entropy", "reaped", *outcomes, *calls]:
        assert total[case], case


def test_schedules_lose_no_write_and_revive_none(five_nodes):
    check_seeds(five_nodes, range(4))


@pytest.mark.exhaustive
@pytest.mark.timeout(3600)
def test_many_schedules(five_nodes):
    check_seeds(five_nodes, range(1000, 1300))


@pytest.mark.parametrize(("edit", "word"), [(ROUND_UP, "lost"), (NO_CLOCK_CHECK, "revived")])
def test_without_a_clause_the_checker_objects(five_nodes, edit, word):
    assert any(word in problem for seed in range(20) for problem in run(five_nodes, seed, edit)[0])
