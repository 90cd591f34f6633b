from console.lab.demo.items import first_items
from storeengine.items.keys import key_bytes
from storeengine.ring.tokens import RANGE_COUNT, partition_prefix, range_of


def test_keys_are_distinct():
    keys = [(item["PK"]["S"], item["SK"]["S"]) for item in first_items("shop")]
    assert 200 < len(keys) == len(set(keys)) < 600


def test_shows_every_type():
    types = {kind for item in first_items("shop") for value in item.values() for kind in value}
    assert types == {"S", "N", "B", "BOOL", "NULL", "L", "M", "SS", "NS", "BS"}


def test_reaches_every_range_as_a_clusters_first_table():
    prefixes = (partition_prefix(1, key_bytes(item["PK"])) for item in first_items("shop"))
    assert len({range_of(prefix, RANGE_COUNT) for prefix in prefixes}) == RANGE_COUNT
