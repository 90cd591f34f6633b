"""The FIFO checker on histories that are known to be bad, and on their innocent neighbours."""

from dataclasses import replace
from functools import partial

import pytest

from console.lab.checkers.fifo import check_fifo
from console.lab.checkers.result import judge
from tests.console.lab.checkers.test_queue_checker import EMPTY, REFUSED, TIMEOUT, delete, died, got, send
from tests.support.histories import history

LATE = replace(delete(1), result=[1])
HISTORIES = {
    "in order": ([send(1, 2), send(3), got(1, 2), delete(1, 2), got(3), delete(3)], set()),
    "swapped in a batch": ([send(1, 2), got(2, 1), delete(1, 2)], {"out-of-order"}),
    "past a dead consumer": ([send(1, 2), died(1), got(2), delete(1, 2)], {"out-of-order"}),
    "past a late delete": ([send(1, 2), got(1), LATE, got(2), delete(1, 2)], {"out-of-order"}),
    "in another group": ([send(1), replace(send(2), key="other"), got(2), got(1), delete(1, 2)], set()),
    "a repeat dropped": ([send(1, **TIMEOUT), got(1), delete(1), send(1, **REFUSED), send(1)], set()),
    "a repeat stored": ([send(1), got(1), delete(1), send(1), got(1, at=(50, 51))], {"came-back"}),
    "lost after a late delete": ([send(1), send(1, **REFUSED), got(1), LATE], {"lost-write"}),
}


@pytest.mark.parametrize("name", HISTORIES)
def test_a_history(name):
    steps, kinds = HISTORIES[name]
    result = judge(partial(check_fifo, visibility_s=3), history(*steps, EMPTY), min_acknowledged=1)
    assert ({one.kind for one in result.violations}, result.doubt) == (kinds, "")
