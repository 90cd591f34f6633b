import pytest

from console.common.webhook import Outcome
from console.data.triggers.results import Result, of_post


@pytest.mark.parametrize(
    ("reply", "failed"),
    [
        ("", ""),
        ("null", ""),
        ('{"batchItemFailures": []}', ""),
        ('{"batchItemFailures": null}', ""),
        ('{"batchItemFailures": [{"itemIdentifier": "b"}]}', "b"),
        ('{"batchItemFailures": [{"itemIdentifier": ""}]}', "ab"),
        ('{"batchItemFailures": [{"itemIdentifier": null}]}', "ab"),
        ('{"batchItemFailures": [{"id": "b"}]}', "ab"),
        ("done", "ab"),
    ],
)
def test_a_report_of_failures_counts_only_if_it_was_asked_for(reply, failed):
    assert Result(reply).failures("ab", is_partial=True)[0] == set(failed)
    assert Result(reply).failures("ab", is_partial=False) == (set(), "")


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ({"body": b'{"ok": 1}'}, Result('{"ok": 1}')),
        ({"headers": {"x-amz-function-error": "Unhandled"}}, Result(error="The handler failed.")),
        ({"body": b'{"errorMessage": "no", "errorType": "Bad"}'}, Result(error="Bad: no")),
        ({"body": b"Task timed out after 3.00 seconds"}, Result(error="Task timed out after 3.00 seconds")),
        ({"is_delivered": False, "status": 500}, Result(error="So.")),
        ({"is_delivered": False, "status": 429}, Result(error="So.", has_run=False)),
        ({"is_delivered": False, "was_sent": False}, Result(error="So.", has_run=False)),
    ],
)
def test_each_emulator_is_understood(answer, result):
    assert of_post(Outcome("So.", **{"is_delivered": True} | answer)) == result
