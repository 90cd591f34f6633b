"""Puts that arrive together, on real nodes in virtual time."""

import asyncio

import pytest

from storeengine.errors import OutcomeUnknownError, TransactionConflictError, UnavailableError
from storeengine.leader import shared_puts
from storeengine.leader.decisions import Decisions
from storeengine.leader.replication import ReplicationError
from storeengine.nodes.records import Span
from storeengine.operations.storage.rows import row_id, schema_of
from tests.simulation.calm import item, key


class Neighbours:
    """Items of one partition, and so of one range."""

    def __init__(self, calm):
        self.calm, self.coordinator = calm, calm.shared.coordinator
        self.caller = self.coordinator.caller

    def row(self, sort):
        return row_id(self.calm.table, None, key(self.calm.near, sort))

    def value(self, text):
        return text and item(self.calm.near, note=text).encoded

    def put(self, sort, text, caller=None):
        place = 0, schema_of(self.calm.table), self.row(sort)
        return asyncio.create_task(
            self.calm.shared.rows.put(caller or self.caller(), *place, {place[-1]: self.value(text)})
        )

    async def rows(self, sorts):
        spans = [Span(*self.row(sort)) for sort in sorts]
        found = await self.coordinator.read(
            self.caller(), 0, schema_of(self.calm.table), spans, consistent=True
        )
        return [rows[0] if rows else None for rows in found]


@pytest.fixture
def among_neighbours(play):
    return lambda scene: play(lambda calm: scene(Neighbours(calm)))


def settled(*puts):
    return asyncio.gather(*puts, return_exceptions=True)


def test_they_share_an_entry_and_each_learns_what_it_replaced(among_neighbours):
    async def scene(near):
        assert await settled(near.put("a", "1"), near.put("b", "2")) == [None, None]
        replaced = await settled(near.put("c", "3"), near.put("b", None), near.put("a", "4"))
        assert replaced == [None, near.value("2"), near.value("1")]
        a, b, c = await near.rows("abc")
        assert (a.value, b, c.value, a.version) == (near.value("4"), None, near.value("3"), c.version)

    among_neighbours(scene)


def test_puts_of_one_row_replace_each_other_in_some_order(among_neighbours):
    async def scene(near):
        replaced = await settled(near.put("b", "0"), *(near.put("a", text) for text in "123"))
        (last,) = await near.rows("a")
        assert {*replaced, last.value} == {None, *map(near.value, "123")}

    among_neighbours(scene)


def test_an_entry_is_bounded_and_keeps_to_one_zone_and_deadline(among_neighbours, monkeypatch):
    monkeypatch.setattr(shared_puts, "MAX_ROWS", 2)

    async def scene(near):
        callers = [None, near.caller("a"), near.caller("b"), near.caller(timeout_s=2), None, None]
        await asyncio.gather(*map(near.put, "abcdef", "123456", callers))
        versions = [row.version for row in await near.rows("abcdef")]
        assert versions[0] == versions[4]
        assert len(set(versions)) == 5

    among_neighbours(scene)


def test_an_item_that_a_transaction_holds_fails_alone(among_neighbours, monkeypatch):
    async def scene(near):
        await near.calm.abandon(monkeypatch, Decisions, "decide")
        first, held, last = await settled(near.put("a", "1"), near.put("-", "2"), near.put("b", "3"))
        assert (first, type(held), last) == (None, TransactionConflictError, None)
        assert [row is not None for row in await near.rows("a-b")] == [True, False, True]

    among_neighbours(scene)


def test_a_patient_put_outlasts_the_hasty_one_that_it_rode_with(among_neighbours):
    async def scene(near):
        near.calm.world.crashed = set(near.calm.world.nodes)
        await asyncio.sleep(2)
        hasty, patient = near.put("a", "1"), near.put("b", "2", near.caller(timeout_s=60))
        with pytest.raises(UnavailableError):
            await hasty
        near.calm.world.heal()
        await patient
        assert [row is not None for row in await near.rows("ab")] == [False, True]

    among_neighbours(scene)


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_an_entry_that_may_have_landed_is_not_sent_again(among_neighbours, is_cancelled):
    async def scene(near):
        shipments = set()

        async def never_commit(zone, route, shipment, deadline):
            shipments.add(shipment.last)
            if is_cancelled:
                first.cancel()
                await asyncio.sleep(0)
            raise ReplicationError("nobody answers")

        near.coordinator.replicator.commit = never_commit
        first, second = near.put("a", "1"), near.put("b", "2")
        outcomes = [type(outcome) for outcome in await settled(first, second)]
        assert outcomes == [
            asyncio.CancelledError if is_cancelled else OutcomeUnknownError,
            OutcomeUnknownError,
        ]
        assert len(shipments) == 1

    among_neighbours(scene)


def test_a_put_goes_on_if_the_first_gives_up_before_sending(among_neighbours):
    async def scene(near):
        first, second = near.put("a", "1"), near.put("b", "2")
        await asyncio.sleep(0)
        first.cancel()
        await second
        assert [row is not None for row in await near.rows("ab")] == [False, True]

    among_neighbours(scene)
