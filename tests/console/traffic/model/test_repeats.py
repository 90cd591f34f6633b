"""Writes that land twice, counted from real requests to a store that loses its answers."""

import random
from itertools import count

import orjson
import pytest

from console.traffic.model.experience import Experience
from console.traffic.model.parts import pattern_of
from console.traffic.model.steps import Stretch, step_of
from storeengine import sandboxes
from storeengine.errors import OutcomeUnknownError
from storeengine.faults.injector import Injector
from tests.support.dynamodb import key, table_request
from tests.support.endpoint import LIST, Endpoint
from tests.support.memory import MemoryBackend


class Shop:
    """One item. `crash` has calls share an entry of the log, whose answer is lost."""

    def __init__(self, monkeypatch):
        self._monkeypatch, self._clock, self._trail = monkeypatch, count(100), Stretch()
        injector = Injector(self)
        injector.watched = {sandboxes.DEFAULT}
        self._endpoint = Endpoint(injector=injector, note=self._note)

    async def send(self, call, operation, request):
        headers = LIST | {"X-Amz-Target": f"DynamoDB_20120810.{operation}", "amz-sdk-invocation-id": call}
        return await self._endpoint.request(orjson.dumps({"TableName": "shop"} | request), headers=headers)

    async def crash(self, calls, write, *, lands):
        change, entry = MemoryBackend.change, []

        async def unanswered(store, table, item_key, decide):
            stored = await store.get(table, item_key, consistent=True)
            entry.append(decide(entry[-1] if entry else stored))
            if lands:
                await change(store, table, item_key, lambda _: entry[-1])
            raise OutcomeUnknownError("No answer.")

        with self._monkeypatch.context() as patch:
            patch.setattr(MemoryBackend, "change", unanswered)
            for call in calls:
                assert (await self.send(call, *write)).status == 500

    def twice(self):
        experience = Experience(self._trail)
        for step in self._trail.steps:
            experience.note(step)
        mets = experience.by_pattern().values()
        names = "landed_twice", "changed_twice", "maybe_changed_twice"
        return tuple(sum(getattr(met, name) for met in mets) for name in names)

    def _note(self, trace):
        pattern, _ = pattern_of(trace)
        self._trail.patterns[pattern.digest] = pattern
        self._trail.steps.append(step_of(trace, next(self._clock) * 0.5, pattern.digest, keeps_values=False))
        self._trail.steps[-1].seconds = 0.01


def update(expression, condition=None, **numbers):
    values = {f":{name}": {"N": str(number)} for name, number in numbers.items()}
    request = {"Key": key("a", 0), "UpdateExpression": expression, "ExpressionAttributeValues": values}
    return "UpdateItem", request | ({"ConditionExpression": condition} if condition else {})


ADD = update("ADD n :one", one=1)


@pytest.fixture
async def shop(monkeypatch):
    shop = Shop(monkeypatch)
    await shop.send("create", "CreateTable", table_request("shop", pk="S", sk="N"))
    return shop


@pytest.mark.parametrize("is_first", [False, True])
@pytest.mark.parametrize("lands", [False, True])
async def test_every_write_of_an_entry_that_landed_unseen_is_counted(shop, is_first, lands):
    calls = [str(number) for number in range(16)]
    if not is_first:
        await shop.send("first", *ADD)
    await shop.crash(calls, ADD, lands=lands)
    for call in calls:
        await shop.send(call, *ADD)
    assert shop.twice() == (16 * lands, 16 * lands, 0)


@pytest.mark.parametrize("gives_up", [False, True])
@pytest.mark.parametrize("seed", range(4))
async def test_the_count_is_that_of_the_counter_or_says_how_far_off_it_may_be(shop, seed, gives_up):
    chance, names, landings, waiting = random.Random(seed), map(str, count()), {}, []
    for _ in range(6):
        waiting += [next(names) for _ in range(chance.randint(1, 4))]
        chance.shuffle(waiting)
        await shop.crash(waiting, ADD, lands=(lands := chance.random() < 0.5))
        landings |= {call: landings.get(call, 0) + lands for call in waiting}
        for _ in range(chance.randint(0, len(waiting))):
            call = waiting.pop()
            if not (gives_up and chance.random() < 0.3):
                await shop.send(call, *ADD)
                landings[call] += 1
    for call in (*waiting, "last"):
        await shop.send(call, *ADD)
        landings[call] = landings.get(call, 0) + 1
    repeats = sum(max(0, times - 1) for times in landings.values())
    _, changed, maybe = shop.twice()
    assert changed <= repeats <= changed + maybe
    assert gives_up or (changed, maybe) == (repeats, 0)


@pytest.mark.parametrize("seed", range(8))
async def test_a_counter_that_also_falls_has_its_doubts_counted(shop, seed):
    chance, names, repeats = random.Random(seed), map(str, count()), 0
    for _ in range(4):
        for _ in range(chance.randint(0, 3)):
            await shop.send(next(names), *update("ADD n :by", by=chance.choice((-1, 1))))
        calls = [next(names) for _ in range(chance.randint(1, 4))]
        write, lands = update("ADD n :by", by=chance.choice((-1, 1))), chance.random() < 0.4
        await shop.crash(calls, write, lands=lands)
        for call in calls:
            await shop.send(call, *write)
        repeats += len(calls) * lands
    _, changed, maybe = shop.twice()
    assert changed <= repeats <= changed + maybe


async def test_a_second_landing_that_nothing_follows_is_in_doubt(shop):
    await shop.send("a", *ADD)
    await shop.crash(["a"], ADD, lands=True)
    assert shop.twice() == (0, 0, 1)


async def test_a_fixed_value_that_landed_unseen_has_only_landed_twice(shop):
    await shop.send("first", *ADD)
    await shop.crash(["a"], write := update("SET seen = :at", at=1), lands=True)
    await shop.send("a", *write)
    await shop.send("last", *ADD)
    assert shop.twice() == (1, 0, 0)


@pytest.mark.parametrize(("attribute", "changed"), [("visits", 0), ("seen", 1)])
async def test_a_retry_undoes_another_pattern_only_in_an_attribute_that_they_share(shop, attribute, changed):
    await shop.send("a", *update("SET seen = :at", at=1))
    await shop.send("b", *update("SET seen = :at", at=2))
    await shop.send("c", *update(f"ADD {attribute} :one", one=1))
    await shop.send("a", *update("SET seen = :at", at=1))
    assert shop.twice() == (1, changed, 0)


async def test_a_transition_that_is_made_again_is_no_mere_race(shop):
    await shop.send("first", *update("SET stage = :new", new=0))
    for call, old, new in ("pay", 0, 1), ("refund", 1, 0), ("pay", 0, 1):
        await shop.send(call, *update("SET stage = :new", "stage = :old", old=old, new=new))
    assert shop.twice() == (1, 1, 0)
