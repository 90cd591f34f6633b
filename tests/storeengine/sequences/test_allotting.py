import asyncio

import pytest

from storeengine.errors import (
    LimitExceededError,
    OutcomeUnknownError,
    TokenMismatchError,
    ValidationError,
)
from storeengine.sequences.allotting import Allotment, Block, Claim
from storeengine.sequences.dispenser import MAX_BATCH_CLAIMS, Dispenser
from storeengine.sequences.records import MAX_NUMBER, Counter


def allotment(last_number=0, generation="g", receipt=None, now=1000.5):
    return Allotment("s", Counter("s", generation, 1, last_number, 60).item(), {"k": receipt}, now)


@pytest.fixture
def receipt():
    earlier = allotment()
    earlier.grant(Claim(5, "k"))
    return earlier.receipts["k"]


def test_a_key_that_comes_twice_in_one_batch_gets_one_block():
    batch = allotment()
    blocks = [batch.grant(claim) for claim in (Claim(), Claim(3, "k"), Claim(3, "k"), Claim())]
    assert blocks == [Block(1, 1), Block(2, 3), Block(2, 3, replayed=True), Block(5, 1)]


def test_a_key_lasts_for_its_whole_lifetime_and_no_longer(receipt):
    assert allotment(5, receipt=receipt, now=1060.5).grant(Claim(5, "k")) == Block(1, 5, replayed=True)
    assert allotment(5, receipt=receipt, now=1061.5).grant(Claim(2, "k")) == Block(6, 2)


def test_a_receipt_of_an_earlier_sequence_of_the_name_does_not_count(receipt):
    assert allotment(generation="other", receipt=receipt).grant(Claim(1, "k")) == Block(1, 1)


def test_a_refusal_uses_up_nothing(receipt):
    batch = allotment(MAX_NUMBER - 2, receipt=receipt)
    with pytest.raises(TokenMismatchError, match="5, not 1"):
        batch.grant(Claim(1, "k"))
    with pytest.raises(LimitExceededError, match="has 2 left"):
        batch.grant(Claim(3))
    assert batch.grant(Claim(2)).last == MAX_NUMBER
    assert batch.receipts == {"k": receipt}


@pytest.mark.parametrize("value", [{"S": "7"}, {"N": "7.5"}])
def test_an_edited_counter_is_named_as_damaged(value):
    batch = allotment()
    batch.counter["last_number"] = value
    with pytest.raises(ValidationError, match="last_number must be a whole number"):
        batch.grant(Claim())


def test_waiting_claims_share_a_batch_and_its_failure():
    sizes = []

    async def grant(name, claims):
        sizes.append(len(claims))
        if len(sizes) == 1:
            raise OutcomeUnknownError("Lost.")
        return [Block(number, 1) for number in range(len(claims))]

    async def take_all():
        dispenser = Dispenser(grant)
        takes = (dispenser.take("s", Claim()) for _ in range(MAX_BATCH_CLAIMS + 2))
        return await asyncio.gather(*takes, return_exceptions=True)

    *lost, first, second = asyncio.run(take_all())
    assert sizes == [MAX_BATCH_CLAIMS, 2]
    assert all(isinstance(outcome, OutcomeUnknownError) for outcome in lost)
    assert (first, second) == (Block(0, 1), Block(1, 1))
