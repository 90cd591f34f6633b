"""Work on a queue as a whole: counting, peeking, redriving, expiring and deleting its messages."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from storeengine.errors import StaleSchemaError, UnavailableError
from storeengine.leader.coordinator import Caller, all_of
from storeengine.leader.schemas import commit_schema
from storeengine.nodes.records import DELETED_VERSION, SchemaVersion
from storeengine.queues.bins import Bin, Storage
from storeengine.queues.definitions import Counts, Queue
from storeengine.queues.fifo.rows import group_of, table_ids
from storeengine.queues.messages import Message
from storeengine.queues.moving import Deliver, Redrive, in_groups, move
from storeengine.queues.rows import Letter, Sighting, Tables

PAGE = 100
PEEK_BYTES = 4 << 20


async def count(storage: Storage, caller: Caller) -> Counts:
    """Nodes keep the total. Only hidden messages are counted one by one, so a backlog costs nothing."""
    now_ms = storage.options.now_ms()

    async def hidden(one: Bin) -> list[int] | None:
        with suppress(UnavailableError):
            return await all_of(one.count_hidden(caller, now_ms, received=kind) for kind in (True, False))
        return None

    (total, _), by_bin = await asyncio.gather(
        storage.coordinator.totals(caller, Tables.of(storage.id).states), all_of(map(hidden, storage.bins))
    )
    if not (counted := list(filter(None, by_bin))):
        raise UnavailableError("None of the queue's ranges answers.")
    in_flight, delayed = map(sum, zip(*counted, strict=True))
    return Counts(max(total - in_flight - delayed, 0), in_flight, delayed, len(by_bin) - len(counted))


async def peek(storage: Storage, queue: Queue, caller: Caller, limit: int) -> list[Message]:
    now_ms, bins = storage.options.now_ms(), await storage.some_working(caller)
    pages = await all_of(anext(one.by_age(caller, limit, _oldest_ms(storage, queue))) for one in bins)
    bin_of = {seen: one for one, page in zip(bins, pages, strict=True) for seen in page}
    shown, room = [], PEEK_BYTES
    for seen in sorted(bin_of)[:limit]:
        if room > 0:
            shown.append(seen)
            room -= seen.state.letter_bytes
    letters: dict[bytes, Letter] = {}
    for found in await all_of(
        one.letters(caller, [seen.key for seen in shown if bin_of[seen] is one]) for one in bins
    ):
        letters |= found
    return [letters[seen.key].as_message(seen.state, now_ms) for seen in shown if seen.key in letters]


async def redrive(
    storage: Storage,
    queue: Queue,
    caller: Caller,
    order: Redrive,
    exists: Callable[[str], bool],
    deliver_to: Callable[[str], Deliver],
) -> None:
    """Move visible messages, each to the queue that is named for it, if there is one."""
    blocked: set[bytes] = set()

    def pass_over(hidden: Sequence[Sighting]) -> None:
        """In a FIFO queue, nothing may overtake them."""
        order.hidden += len(hidden)
        if queue.is_fifo:
            blocked.update(group_of(seen.key) for seen in hidden)

    async def move_group(source: Bin, group: Sequence[Sighting]) -> None:
        letters = await source.letters(storage.coordinator.renewed(caller), [seen.key for seen in group])
        bound_for: defaultdict[str, dict[Sighting, Letter]] = defaultdict(dict)
        room = order.limit - order.moved
        for seen in group:
            letter = letters.get(seen.key)
            if not room or letter is None or group_of(seen.key) in blocked:
                continue
            if order.only_from not in (None, letter.dead_letter_source):
                continue
            if (name := order.to or letter.dead_letter_source) and (order.to or exists(name)):
                bound_for[name][seen] = order.afresh(letter, storage.options.now_ms())
                room -= 1
            else:
                order.stranded += 1
        for name, fresh in bound_for.items():
            order.moved += (moved := await move(storage, source, caller, fresh, deliver_to(name)))
            if moved < len(fresh):
                pass_over(list(fresh))

    bins = await storage.some_working(caller)
    order.missed_bins = len(storage.bins) - len(bins)
    for source in bins:
        async for page in source.by_age(caller, PAGE, _oldest_ms(storage, queue), order.before_ms):
            now_ms = storage.options.now_ms()
            pass_over([seen for seen in page if seen.state.visible_at_ms > now_ms])
            for group in in_groups([seen for seen in page if seen.state.visible_at_ms <= now_ms]):
                await move_group(source, group)
                if order.moved == order.limit:
                    return


async def expire(storage: Storage, queue: Queue, caller: Caller, limit: int) -> int:
    """Delete about `limit` of the messages that are past the queue's retention, from the bins that work."""
    removed = 0
    for source in storage.working(caller):
        try:
            async for page in source.by_age(caller, PAGE, before_ms=_oldest_ms(storage, queue)):
                for group in in_groups(page):
                    keys = [seen.key for seen in group]
                    removed += await source.remove(storage.coordinator.renewed(caller), keys, group)
                if removed >= limit:
                    return removed
        except StaleSchemaError:
            raise
        except UnavailableError:
            continue
    return removed


async def fence(storage: Storage) -> None:
    """Make each range refuse the storage from now on. That also lets its rows be cleared, like a table's."""
    owner, *parts = table_ids(storage.id, is_fifo=True)
    await commit_schema(
        storage.coordinator,
        SchemaVersion(owner, DELETED_VERSION),
        dropped=parts,
        range_ids=[one.range_id for one in storage.bins],
    )


def _oldest_ms(storage: Storage, queue: Queue) -> int:
    return storage.options.now_ms() - 1000 * queue.settings.retention_s
