import asyncio
from types import SimpleNamespace

import pytest

from console.cluster.upkeep.ring_duty import RingDuty
from storeengine.leader.health import NodeState
from storeengine.leader.topology import MAX_ROUTE_AGE_S
from storeengine.leaderless.replicas import CALL_LIFE_S
from storeengine.nodes.records import LOG_START
from tests.simulation.quorum_world import make_table
from tests.simulation.virtual_time import run_in_virtual_time


@pytest.mark.parametrize("tables", [[], [make_table()]])
def test_an_empty_node_stays_while_a_leaderless_write_may_still_land_on_it(tables):
    async def hint_counts(_):
        return {"n1": 0}

    cluster = SimpleNamespace(
        catalog=SimpleNamespace(tables=tables), versions=SimpleNamespace(hint_counts=hint_counts)
    )
    sighting = SimpleNamespace(replicas={0: SimpleNamespace(last=LOG_START)})
    health = SimpleNamespace(nodes={"n1": NodeState.LIVE}, sightings={"n1": sighting})

    async def story():
        duty, verdicts = RingDuty(cluster, lambda: health), []
        for wait_s in (0, 2, MAX_ROUTE_AGE_S + CALL_LIFE_S - 2, 2):
            await asyncio.sleep(wait_s)
            verdicts.append("n1" in await duty._may_go(health))
        return verdicts

    assert run_in_virtual_time(story()) == [False, not tables, not tables, True]
