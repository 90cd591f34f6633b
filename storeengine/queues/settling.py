"""What a receiver does with its receipts: delete messages, or change when they come back."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeAlias

from storeengine.errors import OutcomeUnknownError, RequestError, StaleSchemaError, UnavailableError
from storeengine.leader.coordinator import Caller, all_of
from storeengine.queues.bins import Bin, Storage
from storeengine.queues.definitions import LIMITS, Queue
from storeengine.queues.errors import InvalidParameterError, InvalidReceiptError, NotInFlightError
from storeengine.queues.receipts import Receipt
from storeengine.queues.rows import State

Outcomes: TypeAlias = list[RequestError | None]
_Refusals: TypeAlias = dict[int, RequestError | None]

_VISIBILITY = LIMITS["visibility_s"]


async def delete(storage: Storage, queue: Queue, caller: Caller, handles: Sequence[str]) -> Outcomes:
    """In a standard queue any receipt of a message deletes it. In a FIFO queue it must still be in flight."""

    async def in_fifo_bin(source: Bin, receipts: Mapping[int, Receipt]) -> _Refusals:
        now_ms = storage.options.now_ms()
        expired = InvalidParameterError(
            "Value for parameter ReceiptHandle is invalid. Reason: The receipt handle has expired."
        )

        def remove(key: bytes, state: State) -> State | None:
            is_held = any(one.key == key and _holds(one, state, now_ms) for one in receipts.values())
            return None if is_held else state

        found = await source.revise(storage.coordinator.renewed(caller), _keys(receipts), remove)
        kept = set(found.present) - found.changed.keys()
        return {number: expired for number, one in receipts.items() if one.key in kept}

    async def in_bin(source: Bin, receipts: Mapping[int, Receipt]) -> _Refusals:
        await source.remove(storage.coordinator.renewed(caller), _keys(receipts))
        return {}

    # A deleted letter passes through here once more, on its way into the followers' logs.
    with await storage.options.budget.take(storage.id, len(handles) * storage.usual_letter_bytes):
        return await _by_bin(storage, queue, handles, in_fifo_bin if queue.is_fifo else in_bin)


async def change_visibility(
    storage: Storage, queue: Queue, caller: Caller, changes: Sequence[tuple[str, int]]
) -> Outcomes:
    async def in_bin(source: Bin, receipts: Mapping[int, Receipt]) -> _Refusals:
        now_ms = storage.options.now_ms()
        gone = InvalidParameterError("The message does not exist, so its visibility cannot be changed.")
        refusals: _Refusals = {}

        def change(key: bytes, state: State) -> State:
            new = state
            for number, receipt in receipts.items():
                if receipt.key == key:
                    seconds = changes[number][1]
                    refusals[number] = _refusal(receipt, state, seconds, now_ms)
                    if refusals[number] is None:
                        new = state._replace(visible_at_ms=now_ms + 1000 * seconds)
            return new

        found = await source.revise(caller, _keys(receipts), change)
        return {
            number: refusals[number] if one.key in found.present else gone for number, one in receipts.items()
        }

    return await _by_bin(storage, queue, [handle for handle, _ in changes], in_bin)


async def give_back(storage: Storage, queue: Queue, caller: Caller, handles: Sequence[str]) -> Outcomes:
    async def in_bin(source: Bin, receipts: Mapping[int, Receipt]) -> _Refusals:
        now_ms, held = storage.options.now_ms(), {one.key: one.receives for one in receipts.values()}

        def undo(key: bytes, state: State) -> State:
            if state.receives != held[key]:
                return state
            first_at_ms = state.first_received_at_ms if state.receives > 1 else 0
            return State(now_ms, state.receives - 1, first_at_ms, state.letter_bytes)

        await source.revise(caller, _keys(receipts), undo)
        return {}

    return await _by_bin(storage, queue, handles, in_bin)


def _refusal(receipt: Receipt, state: State, seconds: int, now_ms: int) -> RequestError | None:
    try:
        _VISIBILITY.check(seconds, InvalidParameterError)
    except InvalidParameterError as error:
        return error
    if not _holds(receipt, state, now_ms):
        return NotInFlightError("The message is no longer in flight under this receipt handle.")
    if (now_ms - receipt.received_at_ms) // 1000 + seconds > _VISIBILITY.high:
        return InvalidParameterError(
            f"Value {seconds} for parameter VisibilityTimeout is invalid. "
            f"Reason: A receive can hide a message for {_VISIBILITY.high} seconds in all."
        )
    return None


def _holds(receipt: Receipt, state: State, now_ms: int) -> bool:
    return state.receives == receipt.receives and state.visible_at_ms > now_ms


def _keys(receipts: Mapping[int, Receipt]) -> list[bytes]:
    return list(dict.fromkeys(one.key for one in receipts.values()))


async def _by_bin(
    storage: Storage,
    queue: Queue,
    handles: Sequence[str],
    in_bin: Callable[[Bin, Mapping[int, Receipt]], Awaitable[_Refusals]],
) -> Outcomes:
    """Run `in_bin` on each bin's receipts, by their numbers. A bin that fails costs only its own."""
    refusals: _Refusals = {}
    by_place: defaultdict[int, dict[int, Receipt]] = defaultdict(dict)
    for number, handle in enumerate(handles):
        try:
            receipt = Receipt.decode(handle, queue.id, len(storage.bins))
            by_place[receipt.place][number] = receipt
        except InvalidReceiptError as error:
            refusals[number] = error

    async def settle(place: int) -> None:
        try:
            refusals.update(await in_bin(storage.bins[place], by_place[place]))
        except StaleSchemaError:
            raise
        except (UnavailableError, OutcomeUnknownError) as error:
            refusals.update(dict.fromkeys(by_place[place], error))

    await all_of(map(settle, by_place))
    return [refusals.get(number) for number in range(len(handles))]
