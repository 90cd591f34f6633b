"""Reading and writing a table as its owner's tool and not as a client, and waiting for it to settle."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass
from typing import TypeVar

from console.cluster import runtime
from console.cluster.catalog.tables.models import CatalogEntry
from console.cluster.client.parts import ClusterClient
from console.common import waiting
from storeengine import authors
from storeengine.errors import (
    ConditionFailedError,
    IndexBehindError,
    ResourceNotFoundError,
    UnavailableError,
    ValidationError,
)
from storeengine.items.keys import ItemKey
from storeengine.items.schema import Table
from storeengine.items.stored import StoredItem
from storeengine.items.types import Item
from storeengine.leader.coordinator import all_of
from storeengine.operations.context import Context, Plan, Spec
from storeengine.operations.metering.meter import Meter
from storeengine.operations.plans.writes import Guard, PutSpec
from storeengine.operations.requests.keys import key_of_item
from storeengine.operations.storage.store import Decide, ItemStore

SETTLE_TIMEOUT_S = 120.0
_FEED_TIMEOUT_S = 5.0
_AT_ONCE = 16
_PAGE_ITEMS = 500
_PAGE_BYTES = 1 << 20

_T = TypeVar("_T")


class _Absent:
    def matches(self, item: Item, /) -> bool:
        return not item


@dataclass(frozen=True, slots=True)
class _UnmeteredPlan:
    """Like a restore, a load uses none of the table's capacity, however little that is."""

    table: Table
    key: ItemKey
    decide: Decide

    async def run(self, store: ItemStore, meter: Meter) -> None:
        await store.change(self.table, self.key, self.decide)


@dataclass(frozen=True, slots=True)
class _UnmeteredPut:
    table_name: str
    item: Item
    overwrite: bool

    def plan(self, table: Table) -> _UnmeteredPlan:
        guard = None if self.overwrite else Guard(_Absent(), is_implied=True)
        write = PutSpec.of(self.table_name, self.item, guard).plan(table)
        return _UnmeteredPlan(table, write.key, write.decide)


@dataclass(frozen=True, slots=True)
class _UnmeteredRevision:
    """Starts from the item as it is at that moment, so it undoes nobody's write or delete."""

    table_name: str
    key: ItemKey
    revise: Callable[[Item], Item]

    def plan(self, table: Table) -> _UnmeteredPlan:
        def decide(stored: StoredItem | None) -> StoredItem | None:
            if stored is None or (item := self.revise(stored.decode())) == stored.decode():
                raise ConditionFailedError("The item needs no change any more.")
            return PutSpec.of(self.table_name, item).plan(table).decide(stored)

        return _UnmeteredPlan(table, self.key, decide)


def load_items(
    name: str, items: Mapping[ItemKey, Item], on_written: Callable[[ItemKey], None], *, overwrite: bool
) -> None:
    """Takes canonical items."""

    async def put(cluster: ClusterClient, key: ItemKey) -> None:
        with suppress(ConditionFailedError):
            await _perform(cluster, _UnmeteredPut(name, items[key], overwrite))
            on_written(key)

    _for_each(items, put)


def revise_items(name: str, revise: Callable[[Item], Item], on_written: Callable[[], None]) -> None:
    """An item stays as it is if the table would refuse its revision, as for its size."""
    schema = _current(name).definition.keys

    async def write(cluster: ClusterClient, key: ItemKey) -> None:
        with suppress(ConditionFailedError, ValidationError):
            await _perform(cluster, _UnmeteredRevision(name, key, revise))
            on_written()

    for page in _pages(name):
        items = (stored.decode() for stored in page)
        _for_each([key_of_item(schema, item) for item in items if revise(item) != item], write)


def keys_present(name: str, keys: Iterable[ItemKey]) -> set[ItemKey]:
    table, present = _current(name), set()

    async def look(cluster: ClusterClient, key: ItemKey) -> None:
        if await cluster.operations.serve(lambda context: context.store.get(table, key, consistent=True)):
            present.add(key)

    _for_each(keys, look)
    return present


def items_in(name: str) -> Iterator[StoredItem]:
    return (stored for page in _pages(name) for stored in page)


def wait_until_active(name: str) -> Table:
    def is_active() -> bool:
        table = _current(name)
        return table.status == "ACTIVE" and all(index.state == "active" for index in table.definition.indexes)

    if not waiting.until(is_active, SETTLE_TIMEOUT_S):
        raise UnavailableError(f"{name} or one of its indexes is not ACTIVE yet. Deploy again to finish.")
    return _current(name)


def wait_until_gone(name: str) -> None:
    """Waits only for a deletion that is under way."""
    if not waiting.until(
        lambda: not CatalogEntry.objects.filter(name=name, deleting=True).exists(), SETTLE_TIMEOUT_S
    ):
        raise UnavailableError(f"{name} is still being deleted. Deploy again to finish.")


def wait_for_entries(name: str, counts: dict[str, int]) -> None:
    """Lets global indexes catch up, briefly: they promise no more, and TTL may already be removing items."""
    table = _current(name)

    async def have_arrived(context: Context) -> bool:
        for index in table.definition.global_indexes:
            entries = context.store.scan(table, None, consistent=False, wanted=None, index=index)
            if counts.get(index.name) and len([None async for _ in entries]) < counts[index.name]:
                return False
        return True

    with suppress(UnavailableError):
        waiting.until(
            lambda: runtime.run(lambda cluster: cluster.operations.serve(have_arrived)), _FEED_TIMEOUT_S
        )


def _pages(name: str) -> Iterator[list[StoredItem]]:
    after: ItemKey | None = None

    async def read(context: Context) -> list[StoredItem]:
        page, size_bytes = [], 0
        async with aclosing(context.store.scan(table, after, consistent=True, wanted=_PAGE_ITEMS)) as items:
            async for stored in items:
                page.append(stored)
                size_bytes += stored.size
                if len(page) == _PAGE_ITEMS or size_bytes >= _PAGE_BYTES:
                    break
        return page

    while True:
        table = _current(name)
        if not (page := runtime.run(lambda cluster: cluster.operations.serve(read))):
            return
        yield page
        after = key_of_item(table.definition.keys, page[-1].decode())


def _for_each(subjects: Iterable[_T], work: Callable[[ClusterClient, _T], Awaitable[None]]) -> None:
    """Several at once. An error is raised only when none is under way, so the caller knows what was done."""
    waiting = iter(subjects)

    async def take_turns(cluster: ClusterClient) -> None:
        for subject in waiting:
            await work(cluster, subject)

    with authors.acting(authors.Author("deploy", user=authors.current().user)):
        runtime.run(lambda cluster: all_of(take_turns(cluster) for _ in range(_AT_ONCE)))


async def _perform(cluster: ClusterClient, spec: Spec[Plan[None]]) -> None:
    await waiting.retry_async(
        lambda: cluster.operations.serve(lambda context: context.perform(spec)),
        IndexBehindError,
        SETTLE_TIMEOUT_S,
    )


def _current(name: str) -> Table:
    table = runtime.run(lambda cluster: cluster.catalog.table(name, fresh=True))
    if table is None:
        raise ResourceNotFoundError(f"There is no table named {name}.")
    return table
