import asyncio

from storeengine.leader import forgetting
from storeengine.leader.forgetting import Forgetter
from storeengine.leader.schemas import commit_schema, purge_node
from storeengine.nodes.records import DELETED_VERSION, RowId, SchemaVersion

REMEMBERED_S = 3
FULL, EMPTY, RECENT = 7, 8, 9


def test_a_deletion_is_forgotten_only_once_it_is_old_and_cleared_from_every_node(play, nodes, monkeypatch):
    monkeypatch.setattr(forgetting, "REMEMBERED_S", REMEMBERED_S)

    def marked():
        query = "SELECT key FROM stored_row WHERE table_id = 0"
        return {int.from_bytes(key) for node in nodes.values() for (key,) in node.query(query)}

    async def scene(calm):
        coordinator, network = calm.shared.coordinator, calm.networks["api"]
        forgetter, live = Forgetter(coordinator, network), marked()

        async def forget_later():
            await asyncio.sleep(REMEMBERED_S + 1)
            await forgetter.forget()
            await asyncio.sleep(1)

        await coordinator.write(
            coordinator.caller(), 0, SchemaVersion(FULL, 1), {RowId(FULL, b"k"): bytes(4)}
        )
        nodes["n1"].run(f"INSERT INTO purged_table VALUES ({EMPTY})")
        for table_id in (FULL, EMPTY):
            await commit_schema(coordinator, SchemaVersion(table_id, DELETED_VERSION))
        await forgetter.forget()
        await forgetter.forget()
        calm.world.crashed = {"n3"}
        await forget_later()
        assert marked() == live | {FULL, EMPTY}

        calm.world.heal()
        await commit_schema(coordinator, SchemaVersion(RECENT, DELETED_VERSION))
        await forget_later()
        assert marked() == live | {FULL, RECENT}
        assert nodes["n1"].query("SELECT table_id FROM purged_table") == []

        for node, zone in calm.zone_of.items():
            assert await purge_node(network, zone, node) == 1
        await forget_later()
        assert marked() == live != set()

    play(scene)
