from storeengine.sequences import table
from storeengine.sequences.records import TABLE, TTL_ATTRIBUTE
from storeengine.sequences.service import Sequences
from tests.support.memory import MemoryBackend


async def test_the_table_is_made_once_and_expires_its_receipts():
    operations = MemoryBackend().operations
    assert await Sequences(operations).names() == []
    for _ in range(2):
        await table.prepare(operations)
    expiry = await operations.call("DescribeTimeToLive", {"TableName": TABLE})
    assert expiry["TimeToLiveDescription"] == {"TimeToLiveStatus": "ENABLED", "AttributeName": TTL_ATTRIBUTE}
