"""Which numbers each of a batch of requests gets. No I/O."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from storeengine.errors import LimitExceededError, ResourceInUseError, TokenMismatchError
from storeengine.items.types import Item
from storeengine.sequences.records import MAX_NUMBER, Counter, Receipt, no_such_sequence


@dataclass(frozen=True, slots=True)
class Claim:
    count: int = 1
    idempotency_key: str | None = None


@dataclass(frozen=True, slots=True)
class Block:
    first: int
    count: int
    replayed: bool = False

    @property
    def last(self) -> int:
        return self.first + self.count - 1


class Allotment:
    """Grants claims in turn. `counter` and `receipts` are then the items to store, all or none."""

    def __init__(
        self, name: str, counter: Item | None, receipts: Mapping[str, Item | None], now: float
    ) -> None:
        self.counter = counter
        self.receipts = dict(receipts)
        self._name = name
        self._now = now

    def grant(self, claim: Claim) -> Block:
        """A refusal is a RequestError, and changes nothing."""
        if self.counter is None:
            raise no_such_sequence(self._name)
        counter, key = Counter.of(self.counter), claim.idempotency_key
        if key is not None and (receipt := self._receipt(counter, key)):
            if receipt.count != claim.count:
                raise TokenMismatchError(
                    f"This idempotency key was used for a count of {receipt.count:,}, not {claim.count:,}."
                )
            return Block(receipt.first, receipt.count, replayed=True)
        if counter.is_paused:
            raise ResourceInUseError(
                f"{self._name} is paused: it was restored, and numbers from {counter.last_number + 1} on may "
                "have been given out already. Resume it with its next number."
            )
        block = Block(counter.last_number + 1, claim.count)
        if block.last > MAX_NUMBER:
            left = max(0, MAX_NUMBER - counter.last_number)
            raise LimitExceededError(f"{self._name} has {left:,} left of its numbers, up to {MAX_NUMBER:,}.")
        self.counter = self.counter | replace(counter, last_number=block.last).item()
        if key is not None:
            expires_at = math.ceil(self._now) + counter.key_lifetime_s
            receipt = Receipt(counter.generation, block.first, block.count, expires_at)
            self.receipts[key] = receipt.item(self._name, key)
        return block

    def _receipt(self, counter: Counter, key: str) -> Receipt | None:
        if (item := self.receipts[key]) is None:
            return None
        receipt = Receipt.of(item)
        # Expiry deletes it some time later, and an answer should not depend on when.
        is_current = receipt.generation == counter.generation and self._now <= receipt.expires_at
        return receipt if is_current else None
