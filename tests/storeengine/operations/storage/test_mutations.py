"""Valid requests, damaged at random: each is served, or refused with a 4xx and nothing written."""

import random
from collections import Counter

import orjson
import pytest

from storeengine.errors import RequestError
from tests.support.mutations import mutate
from tests.support.seeds import ITEM, LEGACY_SEEDS, SEEDS


@pytest.mark.parametrize("rounds", [1000, pytest.param(30_000, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize(("operation", "seed"), [*SEEDS.items(), *LEGACY_SEEDS.items()])
async def test_no_damage_gives_a_500(backend, call, operation, seed, rounds):
    await call("PutItem", TableName="sorted", Item=ITEM)
    await call(operation, **seed)
    chance = random.Random(operation)
    statuses = Counter()
    for _ in range(rounds):
        request = orjson.loads(orjson.dumps(seed))
        for _ in range(chance.randint(1, 3)):
            mutate(request, chance)
        writes = backend.writes
        try:
            orjson.dumps(await backend.operations.call(operation, request))
            statuses[200] += 1
        except RequestError as error:
            orjson.dumps([error.message, error.fields])
            statuses[error.status] += 1
        else:
            continue
        assert backend.writes == writes, request
    assert set(statuses) <= {200, 400}
    assert statuses[400] > rounds / 4
