import pytest

from console.operate.replication.outboxes import EXAMPLES, Outbox, lacking_somewhere
from storeengine.items.schema import KeyAttribute, KeySchema, Table, TableDefinition
from storeengine.operations.storage.stamps import Pointer

TABLE = Table(1, "", 1, False, 0, TableDefinition("orders", KeySchema(KeyAttribute("id", "S"))), 1)


def outbox(by_range):
    """From the numbers of the writes that wait in each range."""
    firsts = {
        range_id: [Pointer(b"%d" % number, number, number, 1) for number in numbers[:20]]
        for range_id, numbers in by_range.items()
    }
    return Outbox(TABLE, None, {range_id: len(numbers) for range_id, numbers in by_range.items()}, firsts)


@pytest.mark.parametrize(
    ("to_one", "to_another", "count"),
    [
        ({0: [0, 1, 2]}, {0: [0, 1, 2]}, 3),
        ({0: [0, 1]}, {1: [2]}, 3),
        ({0: [0, 2]}, {0: [1, 2]}, 3),
        ({0: range(100), 1: [299]}, {0: range(50, 100), 1: range(100, 300)}, 300),
    ],
)
def test_a_write_is_stranded_once_whichever_regions_lack_it(to_one, to_another, count):
    stranded, oldest = lacking_somewhere([outbox(to_one), outbox(to_another)])
    assert stranded == count
    assert [pointer.at_us for _, _, pointer in oldest] == list(range(min(count, EXAMPLES)))
