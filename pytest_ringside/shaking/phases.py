"""Runs a test's set-up, body and tear-down more than once. pytest has no public way to do so."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, TypeAlias

import pytest
from _pytest.runner import check_interactive_exception

from pytest_ringside.shaking.limits import Limit

When: TypeAlias = Literal["setup", "call", "teardown"]


def run_phase(
    item: pytest.Function, when: When, limit: Limit | None = None, *, may_debug: bool = False, **given: Any
) -> pytest.TestReport:
    """The report is not logged."""
    if when == "setup" and not item._request:
        item._initrequest()
    work = partial(getattr(item.ihook, f"pytest_runtest_{when}"), item=item, **given)
    is_debugged = may_debug and item.config.getoption("usepdb", False)
    call = pytest.CallInfo.from_call(
        partial(limit.guard, work) if limit else work,
        when,
        reraise=pytest.exit.Exception if is_debugged else (pytest.exit.Exception, KeyboardInterrupt),
    )
    report: pytest.TestReport = item.ihook.pytest_runtest_makereport(item=item, call=call)
    if may_debug and check_interactive_exception(call, report):
        item.ihook.pytest_exception_interact(node=item, call=call, report=report)
    if when == "teardown":
        _forget(item)
    return report


@contextmanager
def unrecorded(item: pytest.Function) -> Iterator[None]:
    """What the test prints or records in the block stays out of its reports."""
    sections, properties = list(item._report_sections), list(item.user_properties)
    try:
        yield
    finally:
        item._report_sections[:], item.user_properties[:] = sections, properties


def _forget(item: Any) -> None:
    item._request, item.funcargs = False, None
    # unittest's further failures would be charged to the next run.
    vars(item).pop("_excinfo", None)
    if isinstance(item.parent, pytest.Class):
        # A method gets a new instance of its class.
        vars(item).pop("_instance", None)
        item._obj = None
