import asyncio

import pytest

from console.common.database import in_control_database
from console.data.capacity import exchange as exchange_module
from console.data.capacity.exchange import Exchange
from console.data.capacity.models import UsageSample
from storeengine.errors import UnavailableError
from tests.support.capacity import Process, table_of

pytestmark = pytest.mark.django_db(transaction=True)

TABLE = table_of(10, "strict")


def joined():
    process = Process()
    return process, Exchange(process.throttler, lambda: [TABLE])


async def greedy_second(second, *members):
    admitted = []
    for process, exchange in members:
        process.now += 1
        admitted.append(process.drain(TABLE))
        exchange.end_second(second)
        await exchange.trade()
    return admitted


async def stored():
    return await in_control_database(lambda: sorted(UsageSample.objects.values_list("at", "units")))


async def unavailable(*_):
    raise UnavailableError("down")


async def test_two_busy_processes_halve_the_rate_until_one_goes():
    first, second = joined(), joined()
    assert [await greedy_second(at, first, second) for at in range(1, 5)][2:] == [[5, 5], [5, 5]]
    assert [await greedy_second(at, first) for at in range(5, 8)][-1] == [10]


async def test_without_the_database_it_takes_the_whole_rate_and_stores_later(monkeypatch):
    first, second = joined(), joined()
    for at in (1, 2):
        await greedy_second(at, first, second)
    with monkeypatch.context() as patched:
        patched.setattr(exchange_module, "in_control_database", unavailable)
        assert [await greedy_second(at, first) for at in (3, 4)] == [[5], [10]]
    await first[1].trade()
    assert (await stored())[-2:] == [(3, 5), (4, 10)]


async def test_stores_the_rest_when_cancelled():
    process, exchange = joined()
    running = asyncio.create_task(exchange.run())
    await asyncio.sleep(0)
    process.put(TABLE, kilobytes=3)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert [units for _, units in await stored()] == [3]


async def test_usage_is_stored_on_time_after_the_clock_is_set_back():
    member = joined()
    for at in (1, 3600, 1, 2):
        await greedy_second(at, member)
    assert [at for at, _ in await stored()] == [1, 1, 2, 3600]
