"""What restores, archives and system backups make of a history, in scenes that each arrange one case."""

import asyncio
from dataclasses import replace

import pytest

from storeengine.errors import StaleSchemaError
from storeengine.leader.cuts.service import Cuts
from storeengine.leader.schemas import purge_node
from storeengine.leader.transactions import Transaction
from storeengine.nodes.records import Span
from storeengine.operations.backups import copying, storage
from storeengine.operations.storage.history_rows import history_id
from storeengine.operations.storage.layouts import commit_layout
from tests.simulation.calm import item, key
from tests.simulation.test_history import now_us, with_history


def test_a_cut_has_the_history_of_a_commit_that_nobody_resolved(play, monkeypatch):
    async def scene(calm):
        await with_history(calm)
        await calm.abandon(monkeypatch, Transaction, "_resolve")
        cuts, rows_id = Cuts(calm.shared.coordinator), history_id(calm.table)
        cut, unapplied = await cuts.open(), {}
        for range_id in (0, 1):
            assert await cuts.read(cut, range_id, Span.piece(rows_id)) == ({}, None)
            unapplied |= await cuts.unapplied_rows(cut, range_id, calm.table.id, rows_id)
        for name in (calm.near, calm.far):
            await calm.get(name)
        assert len(unapplied) == 2
        assert unapplied.keys() == calm.leaders_rows(rows_id).keys()

    play(scene)


def test_a_deleted_table_keeps_its_last_transaction_whole_and_takes_no_more(play, monkeypatch):
    async def scene(calm):
        await with_history(calm)
        await calm.put(calm.near, "earlier")
        await calm.abandon(monkeypatch, Transaction, "_resolve")
        definition = calm.table.definition
        definition = replace(definition, recovery=replace(definition.recovery, leaves_backup=True))
        await commit_layout(calm.shared.intents, replace(calm.table, deleting=True, definition=definition))
        with pytest.raises(StaleSchemaError):
            await calm.put(calm.far, "late")
        await asyncio.sleep(1)
        for zone, node in zip("abc", ("n1", "n2", "n3"), strict=True):
            await purge_node(calm.process(f"purger {node}")[1], zone, node)
        assert len(calm.leaders_rows(calm.table.id)) == 3
        assert calm.leaders_rows(history_id(calm.table)) == {}

    play(scene)


def test_a_restore_takes_small_steps_through_items_that_were_deleted_since(play, monkeypatch):
    monkeypatch.setattr(storage, "STEP_ROWS", 2)

    async def scene(calm):
        history, sorts = await with_history(calm), "abcdefg"
        for sort in sorts:
            await calm.put(calm.near, sort)
        await asyncio.sleep(0.01)
        at_us = now_us(calm)
        await asyncio.sleep(0.01)
        for sort in sorts[:5]:
            await calm.store.change(calm.table, key(calm.near, sort), lambda _: None)
        await calm.put(calm.near, "h")
        target, point = replace(calm.table, id=2, version=1), copying.Point()
        while not point.is_end(calm.shared.coordinator):
            before = point.item_count
            point = await copying.history_step(
                calm.shared.coordinator, history, at_us, target, point, lambda _, one: one
            )
            assert point.item_count - before <= 2
        found = calm.store.scan(target, None, consistent=True, wanted=None)
        assert [one async for one in found] == [item(calm.near, sort) for sort in sorts]

    play(scene)
