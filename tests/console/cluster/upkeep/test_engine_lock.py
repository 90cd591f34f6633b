import asyncio
from contextlib import asynccontextmanager

import psycopg
import pytest

from console.cluster.upkeep import engine_lock
from console.common.loops import running


class Contender:
    def __init__(self, is_fit):
        self.is_fit = is_fit
        self.lock = engine_lock.EngineLock(lambda: self.is_fit)


@pytest.fixture(autouse=True)
def control_database(postgres, settings, monkeypatch):
    settings.RINGSIDE_CONTROL_URL = postgres.create_database()
    monkeypatch.setattr(engine_lock, "PING_S", 0.01)


async def until_working(expected):
    async with asyncio.timeout(30):
        while {one: one.lock.should_work for one in expected} != expected:  # noqa: ASYNC110
            await asyncio.sleep(0.005)


@asynccontextmanager
async def active(is_fit):
    contender = Contender(is_fit)
    async with running(contender.lock.run()):
        await until_working({contender: True})
        yield contender


async def test_an_engine_that_loses_the_nodes_gives_way_to_one_that_has_them():
    standby = Contender(is_fit=True)
    async with active(is_fit=True) as first, running(standby.lock.run()):
        first.is_fit = False
        await until_working({first: False, standby: True})
        first.is_fit, standby.is_fit = True, False
        await until_working({first: True, standby: False})


async def test_all_work_while_none_is_fit():
    async with active(is_fit=False) as first, active(is_fit=False) as second:
        await until_working({first: True, second: True})
        second.is_fit = True
        await until_working({first: False, second: True})


async def test_a_standby_takes_over_when_the_holder_ends(settings):
    standby = Contender(is_fit=True)
    standby.lock.should_work = True
    holder = await psycopg.AsyncConnection.connect(settings.RINGSIDE_CONTROL_URL)
    await holder.execute("SELECT pg_advisory_lock(%s)", [engine_lock.LOCK_ID])
    async with running(standby.lock.run()):
        await until_working({standby: False})
        await holder.close()
        await until_working({standby: True})
