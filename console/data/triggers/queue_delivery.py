"""Delivering a queue. The queue itself keeps the place, and brings a failed message back."""

import asyncio
import time
from contextlib import suppress
from functools import partial

from console.data.triggers.delivery import (
    MAX_EVENT_BYTES,
    Delivery,
    StoppedError,
    first_few,
    pause_after,
    size_of,
)
from console.data.triggers.records import Block
from storeengine import sandboxes
from storeengine.errors import RequestError
from storeengine.items.types import Document
from storeengine.queues.errors import InvalidParameterError
from storeengine.wire.sqs.dispatch import Sqs

_PER_CALL = 10
_WAIT_S = 1
_SHOWN_BATCHES = 10
_SHOWN_BODY = 2000
_TOO_SLOW = "The batch took longer than the queue's visibility timeout, so its messages come again."


class QueueDelivery(Delivery):
    async def deliver(self) -> None:
        # Their receipts went with the last delivery.
        self.progress.blocks = {}
        await self.save()
        async with asyncio.TaskGroup() as self._group:
            for _ in range(self.settings.concurrency):
                self._group.create_task(self.until_stopped(self._poll()))

    async def _poll(self) -> None:
        misses = 0
        while True:
            # Each receive takes a message nearer to the dead letters, so an absent handler gets time.
            await self.pause(pause_after(misses) if misses else 0)
            held: list[Document] = []
            try:
                await self._gather(held)
                if batch := _fitting(held):
                    # Sent on their own, these could overtake a message of their group that has failed.
                    held, surplus = batch, held[len(batch) :]
                    await self._give_back(surplus)
                    misses = 0 if await self._send(batch) else misses + 1
            except StoppedError:
                await self._give_back(held)
                raise

    async def _gather(self, held: list[Document]) -> None:
        due_at, size_bytes = None, 0
        while (room := self.settings.batch_size - len(held)) and size_bytes < MAX_EVENT_BYTES:
            records = await self.patiently(partial(self._receive, min(room, _PER_CALL)))
            unwanted: list[Document] = []
            for record in records:
                (held if self.is_wanted(record) else unwanted).append(record)
                size_bytes += size_of(record)
            if unwanted:
                await self._delete(unwanted)
                self.progress.filtered += len(unwanted)
                await self.save()
            due_at = due_at or time.monotonic() + self.settings.window_s
            if not held or time.monotonic() >= due_at:
                return
            await self.pause(0)

    async def _receive(self, limit: int) -> list[Document]:
        region, name = self.cluster.operations.region, self.trigger.queue
        request = {
            "QueueUrl": name,
            "MaxNumberOfMessages": limit,
            "WaitTimeSeconds": _WAIT_S,
            "MessageSystemAttributeNames": ["All"],
            "MessageAttributeNames": ["All"],
        }
        reply = await Sqs(self.cluster.queues, region, "").call(
            "ReceiveMessage", request, zone=None, sender=""
        )
        origin = {
            "eventSource": "aws:sqs",
            "eventSourceARN": f"arn:aws:sqs:{region}:{sandboxes.account()}:{name}",
            "awsRegion": region,
        }
        return [_as_record(message) | origin for message in reply.get("Messages", ())]

    async def _send(self, batch: list[Document]) -> bool:
        """Returns whether the handler ran."""
        failed, result = await self.call(batch, [record["messageId"] for record in batch])
        done, kept = _settled(batch, failed, is_fifo=self.trigger.queue.endswith(".fifo"))
        # Not in one statement, as another batch may add to the count meanwhile.
        deleted = await self._delete(done)
        self.progress.delivered += deleted
        for record in batch:
            self.progress.blocks.pop(record["messageId"], None)
        if kept and len(self.progress.blocks) < _SHOWN_BATCHES:
            key, receives = kept[0]["messageId"], int(kept[0]["attributes"]["ApproximateReceiveCount"])
            since = int(kept[0]["attributes"]["ApproximateFirstReceiveTimestamp"]) / 1000
            shown = first_few(one | {"receiptHandle": "", "body": one["body"][:_SHOWN_BODY]} for one in kept)
            block = Block(f"{key}-{len(kept)}", len(kept), receives, result.error, since, shown)
            self.progress.blocks[key] = block
            self._group.create_task(self.until_stopped(self._await_order(key, block, kept)))
        await self.save()
        return result.has_run

    async def _await_order(self, key: str, block: Block, kept: list[Document]) -> None:
        """Until the messages come back by themselves."""
        with suppress(RequestError):
            queue = await self.cluster.queues.find(self.trigger.queue)
            until = time.monotonic() + queue.settings.visibility_s
            while self.progress.blocks.get(key) is block and time.monotonic() < until:
                if order := await self.order_for(block.id, 0.2):
                    await (self._delete(kept) if order == "skip" else self._release(kept))
                    self.progress.discarded += len(kept) if order == "skip" else 0
                    break
        if self.progress.blocks.get(key) is block:
            del self.progress.blocks[key]
        await self.save()

    async def _delete(self, records: list[Document]) -> int:
        """Returns how many are gone. The others come again."""
        refusals: list[RequestError] = []
        for start in range(0, len(records), _PER_CALL):
            receipts = [record["receiptHandle"] for record in records[start : start + _PER_CALL]]
            delete = partial(self.cluster.queues.delete, self.trigger.queue, receipts)
            refusals += filter(None, await self.patiently(delete))
        if refusals:
            self.note_error(
                _TOO_SLOW if isinstance(refusals[0], InvalidParameterError) else refusals[0].message
            )
        return len(records) - len(refusals)

    async def _give_back(self, records: list[Document]) -> None:
        """The handler has not seen them, so they must be no nearer to the dead letters."""
        for start in range(0, len(records), _PER_CALL):
            receipts = [record["receiptHandle"] for record in records[start : start + _PER_CALL]]
            with suppress(RequestError):
                await self.cluster.queues.give_back(self.trigger.queue, receipts)

    async def _release(self, records: list[Document]) -> None:
        for start in range(0, len(records), _PER_CALL):
            changes = [(record["receiptHandle"], 0) for record in records[start : start + _PER_CALL]]
            await self.cluster.queues.change_visibility(self.trigger.queue, changes)


def _settled(
    batch: list[Document], failed: set[str], *, is_fifo: bool
) -> tuple[list[Document], list[Document]]:
    """Those to delete, and those to keep. What follows a failed message in its group stays behind it."""
    done: list[Document] = []
    kept: list[Document] = []
    stuck = set()
    for record in batch:
        group = record["attributes"].get("MessageGroupId")
        if record["messageId"] in failed or (is_fifo and group in stuck):
            stuck.add(group)
            kept.append(record)
        else:
            done.append(record)
    return done, kept


def _fitting(records: list[Document]) -> list[Document]:
    room_bytes = MAX_EVENT_BYTES - size_of({"Records": []})
    for count, record in enumerate(records):
        if (room_bytes := room_bytes - size_of(record)) < 0 and count:
            return records[:count]
    return records


def _as_record(message: Document) -> Document:
    attributes: Document = {
        name: {member[0].lower() + member[1:]: value for member, value in attribute.items()}
        | {"stringListValues": [], "binaryListValues": []}
        for name, attribute in message.get("MessageAttributes", {}).items()
    }
    return {
        "messageId": message["MessageId"],
        "receiptHandle": message["ReceiptHandle"],
        "body": message["Body"],
        "attributes": message["Attributes"],
        "messageAttributes": attributes,
        **({"md5OfMessageAttributes": message["MD5OfMessageAttributes"]} if attributes else {}),
        "md5OfBody": message["MD5OfBody"],
    }
