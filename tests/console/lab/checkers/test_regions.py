"""The checker of the `regions` workload, and its controls."""

import pytest

from console.lab.checkers.regions import check_regions
from console.lab.checkers.result import judge
from console.lab.history import History, Outcome


def result_of(first, second, listed):
    """The adds of 1, 2 and 3 were acknowledged, that of 4 got no answer, and that of 5 was refused."""
    history = History()

    def add(**members):
        at = len(history.operations())
        history.add(client=0, key="k", started_s=at, ended_s=at + 0.5, **members)

    for value, outcome in enumerate([Outcome.OK] * 3 + [Outcome.INDETERMINATE, Outcome.FAILED], 1):
        add(action="add", is_write=True, value=value, outcome=outcome)
    for result in (first, second, listed):
        add(action="read", is_write=False, result=result, outcome=Outcome.OK, is_final=True)
    return judge(check_regions, history.operations(), min_acknowledged=1)


@pytest.mark.parametrize(
    ("first", "second", "listed", "violations"),
    [
        ([1, 2, 3], [1, 2, 3], [], []),
        ([1, 3], [1, 3], [2, 4], []),
        ([1, 3], [1, 3], [], ["lost-write"]),
        ([1, 3], [1, 3], [2, 3], ["wrongly-listed"]),
        ([1, 3], [1, 3], [2, 2], ["wrongly-listed"]),
        ([1, 3], [1, 3], [2, 5], ["phantom"]),
        ([1, 3], [1, 2], [2], ["diverged"]),
    ],
)
def test_exactly_the_missing_adds_must_be_listed(first, second, listed, violations):
    result = result_of(first, second, listed)
    assert [one.kind for one in result.violations] == violations
    assert result.verdict == ("failed" if violations else "passed")
