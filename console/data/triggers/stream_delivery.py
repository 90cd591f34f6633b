"""Delivering a stream. Each shard has one batch under way, and stores its place before it takes the next."""

import asyncio
import json
import time
import uuid
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile

from console.data.triggers import streams
from console.data.triggers.delivery import (
    MAX_EVENT_BYTES,
    TICK_S,
    Delivery,
    first_few,
    pause_after,
    size_of,
)
from console.data.triggers.records import Block
from console.data.triggers.streams import made_at, number_of, position_of
from storeengine import sandboxes
from storeengine.errors import RequestError, TrimmedDataError
from storeengine.items.types import Document
from storeengine.operations.streams.stream_names import FIRST_POSITION
from storeengine.queues.messages import Content, Draft

_LOOK_ANYWAY_S = 30.0
_STREAM_CHECK_S = 0.5
_FILTERED_READ = 100


class StreamDelivery(Delivery):
    async def deliver(self) -> None:
        """A stream that has been closed is read to its end. The table's next one is read from its start."""
        while True:
            if self.progress.stream:
                await self._deliver_stream(self.progress.stream)
                await self.pause(0)
            self.progress.blocks = {}
            arn = await self.patiently(partial(streams.latest_arn, self.cluster, self.trigger.table))
            if arn == self.progress.stream:
                await self.pause(_STREAM_CHECK_S)
            else:
                self.progress.stream, self.progress.positions = arn, {}
            await self.save()

    async def _deliver_stream(self, arn: str) -> None:
        ids = await self.patiently(partial(streams.shard_ids, self.cluster, arn))
        shards = [_Shard(self, number, shard_id) for number, shard_id in enumerate(ids)]
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(self.until_stopped(shard.run())) for shard in shards]
            checked_at = time.monotonic()
            while not all(task.done() for task in tasks):
                self._wake(shards)
                await asyncio.sleep(TICK_S)
                if time.monotonic() > checked_at + _STREAM_CHECK_S:
                    checked_at = time.monotonic()
                    if await self._is_gone(arn, shards):
                        for task in tasks:
                            task.cancel()

    def _wake(self, shards: list["_Shard"]) -> None:
        """The probes show which logs have grown, so a quiet shard costs no reads."""
        ends: defaultdict[int, set[object]] = defaultdict(set)
        for sighting in self.cluster.network.sightings().values():
            for range_id, state in sighting.replicas.items():
                ends[range_id].add(state.last)
        for shard in shards:
            shard.notice(ends[shard.number])

    async def _is_gone(self, arn: str, shards: list["_Shard"]) -> bool:
        """As after a sandbox's reset, which must also end the retries of what was read before it."""
        with suppress(RequestError):
            if await streams.latest_arn(self.cluster, self.trigger.table) == arn:
                return False
        for shard in shards:
            shard.news.set()
        with suppress(RequestError):
            return not await streams.shard_ids(self.cluster, arn)
        return False


class _Shard:
    def __init__(self, delivery: Delivery, number: int, shard_id: str) -> None:
        self.number = number
        self.news = asyncio.Event()
        self._id, self._key = shard_id, str(number)
        self._delivery, self._settings, self._progress = delivery, delivery.settings, delivery.progress
        self._ends: set[object] = set()
        self._woken_at = 0.0

    def notice(self, ends: set[object]) -> None:
        now = time.monotonic()
        if ends != self._ends or now > self._woken_at + _LOOK_ANYWAY_S or self._delivery.stopping.is_set():
            self._ends, self._woken_at = ends, now
            self.news.set()

    async def run(self) -> None:
        is_over = False
        while not is_over:
            await self.news.wait()
            await self._delivery.pause(0)
            batch, end, filtered, is_over = await self._gather()
            await self._send(batch)
            was_blocked = self._progress.blocks.pop(self._key, None)
            if batch or filtered:
                self._progress.positions[self.number] = end
                self._progress.filtered += filtered
            if batch or filtered or was_blocked:
                await self._delivery.save()

    async def _gather(self) -> tuple[list[Document], int, int, bool]:
        """A batch, the position after it, how many records were left out, and whether the shard has ended."""
        block = self._progress.blocks.get(self._key)
        size = min(block.size, self._settings.batch_size) if block else self._settings.batch_size
        position = self._progress.positions.get(self.number, FIRST_POSITION)
        batch: list[Document] = []
        room_bytes, filtered, due_at = MAX_EVENT_BYTES - size_of({"Records": []}), 0, None
        while True:
            self.news.clear()
            limit = max(size - len(batch), _FILTERED_READ if self._settings.filters else 1)
            records, is_over = await self._delivery.patiently(partial(self._read, position, limit))
            if records:
                self.news.set()
            for record in records:
                if not self._delivery.is_wanted(record):
                    filtered += 1
                elif len(batch) == size or ((room_bytes := room_bytes - size_of(record)) < 0 and batch):
                    return batch, position, filtered, False
                else:
                    batch.append(record)
                position = position_of(record, self.number) + 1
            due_at = due_at or time.monotonic() + self._settings.window_s
            if is_over or len(batch) in (0, size) or time.monotonic() >= due_at:
                return batch, position, filtered, is_over
            while not self.news.is_set() and time.monotonic() < due_at:
                await self._delivery.pause(TICK_S)

    async def _read(self, position: int, limit: int) -> tuple[list[Document], bool]:
        read = partial(streams.read, self._delivery.cluster, self._progress.stream, self.number)
        try:
            return await read(position, limit)
        except TrimmedDataError:
            if position == self._progress.positions.get(self.number):
                del self._progress.positions[self.number]
                self._delivery.note_error("Some records left the stream before they were delivered.")
            return await read(FIRST_POSITION, limit)

    async def _send(self, batch: list[Document]) -> None:
        """Returns once each record has been delivered or given up."""
        block = self._progress.blocks.get(self._key)
        attempts, failures = block.attempts if block else 0, 0
        while batch := await self._without_old(batch, attempts):
            ids = [number_of(record) for record in batch]
            failed, result = await self._delivery.call(batch, ids)
            done = next((at for at, one in enumerate(ids) if one in failed), len(ids))
            self._progress.delivered += done
            if not (batch := self._pass(batch, done)):
                break
            if result.has_run and self._settings.bisect and (done or len(batch) > 1):
                if not done:
                    half = (len(batch) + 1) // 2
                    await self._send(batch[:half])
                    batch = batch[half:]
                await self._delivery.save()
                attempts = failures = 0
                continue
            attempts, failures = attempts + result.has_run, failures + 1
            if self._settings.max_retries is not None and attempts > self._settings.max_retries:
                return await self._give_up(batch, "RetryAttemptsExhausted", attempts)
            batch_id = await self._show_blocked(batch, attempts, result.error)
            if await self._delivery.order_for(batch_id, pause_after(failures)) == "skip":
                return await self._give_up(batch, "Skipped", attempts)
        return None

    def _pass(self, batch: list[Document], count: int) -> list[Document]:
        """Move the place past the first `count` records, and return the others."""
        if count:
            self._progress.positions[self.number] = position_of(batch[count - 1], self.number) + 1
            self._progress.blocks.pop(self._key, None)
        return batch[count:]

    async def _without_old(self, batch: list[Document], attempts: int) -> list[Document]:
        if self._settings.max_age_s is None:
            return batch
        # A record's time is rounded down to the second.
        oldest = time.time() - self._settings.max_age_s - 1
        if old := list(takewhile(lambda record: made_at(record) < oldest, batch)):
            await self._give_up(old, "RecordAgeExceeded", attempts)
        return batch[len(old) :]

    async def _show_blocked(self, batch: list[Document], attempts: int, error: str) -> str:
        before = self._progress.blocks.get(self._key)
        self._progress.blocks[self._key] = block = Block(
            f"{number_of(batch[0])}-{number_of(batch[-1])}",
            len(batch),
            attempts,
            error,
            before.since if before else time.time(),
            first_few(batch) or first_few(map(_without_images, batch)),
        )
        await self._delivery.save()
        return block.id

    async def _give_up(self, batch: list[Document], condition: str, attempts: int) -> None:
        """The shard waits for a failure queue that is missing, as the records would otherwise be lost."""
        if queue := self._settings.failure_queue:
            draft = Draft(Content(json.dumps(self._pointer(batch, condition, attempts))))
            await self._delivery.patiently(partial(self._delivery.cluster.queues.send, queue, [draft]))
        self._progress.discarded += len(batch)
        self._pass(batch, len(batch))

    def _pointer(self, batch: list[Document], condition: str, attempts: int) -> Document:
        region, name = self._delivery.cluster.operations.region, self._delivery.trigger.name
        response = {"statusCode": 200, "executedVersion": "$LATEST", "functionError": "Unhandled"}
        return {
            "requestContext": {
                "requestId": str(uuid.uuid4()),
                "functionArn": f"arn:aws:lambda:{region}:{sandboxes.account()}:function:{name}",
                "condition": condition,
                "approximateInvokeCount": attempts,
            },
            **({"responseContext": response} if attempts else {}),
            "version": "1.0",
            "timestamp": _iso(time.time(), "milliseconds"),
            "DDBStreamBatchInfo": {
                "shardId": self._id,
                "startSequenceNumber": number_of(batch[0]),
                "endSequenceNumber": number_of(batch[-1]),
                "approximateArrivalOfFirstRecord": _iso(made_at(batch[0]), "seconds"),
                "approximateArrivalOfLastRecord": _iso(made_at(batch[-1]), "seconds"),
                "batchSize": len(batch),
                "streamArn": self._progress.stream,
            },
        }


def _without_images(record: Document) -> Document:
    change = {name: value for name, value in record["dynamodb"].items() if not name.endswith("Image")}
    return record | {"dynamodb": change}


def _iso(at: float, precision: str) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec=precision).replace("+00:00", "Z")
