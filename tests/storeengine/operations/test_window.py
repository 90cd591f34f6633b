import time

import pytest

from storeengine.errors import InvalidRestoreTimeError
from storeengine.items.schema import KeyAttribute, KeySchema, Recovery, Table, TableDefinition
from storeengine.operations.history.window import checked_us


def test_a_moment_before_the_history_counts_only_if_it_is_its_start_cut_short():
    second = int(time.time()) - 10
    recovery = Recovery(1, since=second + 0.5)
    table = Table(
        1, "", 1, False, 0, TableDefinition("t", KeySchema(KeyAttribute("id", "S")), recovery=recovery)
    )
    assert checked_us(table, second) == checked_us(table, second + 0.499) == second * 10**6 + 500_000
    for at in (second - 1, second + 0.25, time.time() + 60):
        with pytest.raises(InvalidRestoreTimeError):
            checked_us(table, at)
