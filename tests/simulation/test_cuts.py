import asyncio

import pytest

from storeengine.errors import StaleSchemaError
from storeengine.items.stored import StoredItem
from storeengine.leader.cuts import closure, pins, service
from storeengine.leader.cuts.pins import PinSweeper
from storeengine.leader.cuts.service import Cut, CutLostError, Cuts
from storeengine.leader.decisions import Decisions
from storeengine.leader.intents import Intents
from storeengine.leader.schemas import commit_schema
from storeengine.leader.sweeper import Sweeper
from storeengine.nodes.records import (
    CURSOR_TABLE,
    DECISION_TABLE,
    DELETED_VERSION,
    INTENT_TABLE,
    SchemaVersion,
    Span,
)
from tests.simulation import cuts as schedules
from tests.simulation.calm import key
from tests.simulation.cuts import CutDeliveries, CutLedger, CutLedgerDuringMoves
from tests.simulation.schedule import check_seeds, some_seed_shows


async def items_at(calm, cuts, cut):
    pieces = [await cuts.read(cut, range_id, Span.piece(calm.table.id)) for range_id in (0, 1)]
    items = [StoredItem(value).decode() for values, _ in pieces for value in values.values()]
    return {item["pk"]["S"]: item.get("v", {}).get("S") for item in items}


class RacedCuts(Cuts):
    """`race()` runs once range `first` has given its point, and before the other is asked."""

    def __init__(self, calm, first, race):
        super().__init__(calm.shared.coordinator)
        self._first, self._race, self._has_run = first, race, asyncio.Event()

    async def _pinned(self, cut_id, range_id):
        if range_id != self._first:
            await self._has_run.wait()
        pinned = await super()._pinned(cut_id, range_id)
        if range_id == self._first:
            await self._race()
            self._has_run.set()
        return pinned


def test_a_cut_stays_as_it_was_for_any_process(play):
    async def scene(calm):
        for name in ("kept", "changed", "deleted"):
            await calm.put(name, v="old")
        cut = await Cuts(calm.shared.coordinator).open()
        await calm.store.replace(calm.table, key("deleted"), None)
        for name in ("changed", "changed", "added"):
            await calm.put(name, v="new")
        other = Cuts(calm.stores("other").coordinator)
        held = await items_at(calm, other, Cut.decode(cut.encode()))
        assert held == dict.fromkeys(("kept", "changed", "deleted"), "old")
        await commit_schema(calm.shared.coordinator, SchemaVersion(calm.table.id, DELETED_VERSION))
        with pytest.raises(StaleSchemaError):
            await items_at(calm, other, cut)

    play(scene)


@pytest.mark.parametrize("first", [0, 1])
def test_a_transaction_between_two_ranges_points_is_whole(play, first):
    async def scene(calm):
        cuts = RacedCuts(calm, first, calm.transact)
        assert (await items_at(calm, cuts, await cuts.open())).keys() == {calm.near, calm.far}

    play(scene)


@pytest.mark.parametrize(("owner", "step", "count"), [(Intents, "resolve", 2), (Decisions, "decide", 0)])
def test_intents_count_only_if_they_are_committed(play, monkeypatch, owner, step, count):
    async def scene(calm):
        await calm.abandon(monkeypatch, owner, step)
        cuts = Cuts(calm.shared.coordinator)
        assert len(await items_at(calm, cuts, await cuts.open())) == count

    play(scene)


@pytest.mark.parametrize("has_rule", [True, False])
def test_a_decision_that_is_dropped_meanwhile_still_counts(play, monkeypatch, has_rule):
    if not has_rule:
        # Then a cut no longer sees that anything has to come before the drop.
        def stage(change):
            return closure._decision_stage(change) if change.value else None

        monkeypatch.setitem(closure.TRANSACTIONS, DECISION_TABLE, stage)

    async def scene(calm):
        coordinator, intents = calm.shared.coordinator, calm.shared.intents
        await calm.abandon(monkeypatch, Intents, "resolve")
        (record,) = calm.leaders_rows(DECISION_TABLE)
        home = coordinator.range_of(record)
        await intents.settle_span(coordinator.caller(), home, Span.piece(INTENT_TABLE))
        await asyncio.sleep(10)
        cuts = RacedCuts(calm, 1 - home, Sweeper(intents).drop_expired)
        assert len(await items_at(calm, cuts, await cuts.open())) == (2 if has_rule else 1)
        assert not calm.leaders_rows(DECISION_TABLE)

    play(scene, decisions_kept_s=1)


def test_a_cut_is_kept_while_it_is_read_and_let_go_when_it_is_not(play):
    async def scene(calm):
        coordinator = calm.shared.coordinator
        # Its indexes' cursors would hold the logs back too.
        indexes = [calm.table.storage_id(index) for index in calm.table.definition.global_indexes]
        await commit_schema(coordinator, SchemaVersion(99, 1), dropped=indexes)
        cuts, sweeper = Cuts(coordinator, lease_s=5), PinSweeper(coordinator, lease_s=5)
        await calm.put(calm.near, v="old")
        cut = await cuts.open()

        async def seconds(count):
            for _ in range(count):
                await asyncio.sleep(1)
                await sweeper.drop_abandoned()

        for _ in range(5):
            await seconds(3)
            assert await items_at(calm, cuts, cut) == {calm.near: "old"}
        await seconds(20)
        assert not calm.leaders_rows(CURSOR_TABLE)
        with pytest.raises(CutLostError):
            await items_at(calm, cuts, cut)

    play(scene)


def test_cuts_in_a_storm_are_whole(nodes):
    assert check_seeds(CutLedger, range(1), nodes, 3)["cut"] > 5


@pytest.mark.exhaustive
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("kind", "node_count", "cases"),
    [
        (CutLedger, 3, ["cut with intents", "cut across a failover", "reader died"]),
        (CutLedgerDuringMoves, 5, ["cut across a move", "wipe"]),
        (CutDeliveries, 3, ["cut across a failover", "redriven"]),
    ],
)
def test_many_schedules(five_nodes, kind, node_count, cases):
    seen = check_seeds(kind, range(1000, 1020), dict(list(five_nodes.items())[:node_count]), 3)
    for case in cases:
        assert seen[case] >= 2, case


async def do_nothing(*_):
    return frozenset()


@pytest.mark.long
@pytest.mark.timeout(900)
class TestTheCheckerObjects:
    def test_if_points_are_not_closed(self, nodes, monkeypatch):
        monkeypatch.setattr(service, "closed", lambda points, _: list(points))
        assert some_seed_shows("a cut holds half a transfer", CutLedger, nodes)

    def test_if_committed_intents_are_ignored(self, nodes, monkeypatch):
        monkeypatch.setattr(Cuts, "_unapplied", do_nothing)
        assert some_seed_shows("a cut holds half a transfer", CutLedger, nodes)

    def test_if_moving_messages_are_not_followed(self, nodes, monkeypatch):
        monkeypatch.setattr(schedules, "stagings_of", lambda _: {})
        assert some_seed_shows("a cut lacks the message", CutDeliveries, nodes)

    def test_if_pins_hold_no_log(self, nodes, monkeypatch):
        monkeypatch.setattr(pins, "CURSOR_TABLE", -99)
        assert some_seed_shows("a living reader lost its cut", CutDeliveries, nodes)

    def test_if_nobody_sweeps_pins(self, nodes, monkeypatch):
        monkeypatch.setattr(PinSweeper, "drop_abandoned", do_nothing)
        assert some_seed_shows("still kept", CutDeliveries, nodes)
