import orjson
import pytest

from console.traffic.model.seen import Seen, merged
from console.traffic.model.sorting import Sorter
from tests.support.endpoint import Endpoint


class Traffic:
    """An endpoint in memory whose requests are sorted into patterns."""

    def __init__(self):
        self.sorter, self.seen = Sorter(), {}
        self.endpoint = Endpoint(note=self.note)

    def note(self, trace):
        digest, parts = self.sorter.sort(trace)
        seen = self.seen.setdefault(digest, Seen(self.sorter.unstored[digest], members={digest}))
        seen.counts.count(trace)
        seen.counts.count_parts(parts)

    async def send(self, operation, **request):
        return (await self.endpoint.post(operation, orjson.dumps(request))).json

    @property
    def patterns(self):
        return merged(self.seen.values())


@pytest.fixture
async def traffic():
    """It has the table `Shop`, with the keys `PK` and `SK`."""
    traffic = Traffic()
    await traffic.send(
        "CreateTable",
        TableName="Shop",
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[{"AttributeName": "PK", "KeyType": "HASH"}, {"AttributeName": "SK", "KeyType": "RANGE"}],
        AttributeDefinitions=[{"AttributeName": name, "AttributeType": "S"} for name in ("PK", "SK")],
    )
    traffic.seen.clear()
    return traffic
