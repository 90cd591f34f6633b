import subprocess
import sys
from types import SimpleNamespace

import pytest

from console.common import waiting


@pytest.fixture
def clock(monkeypatch):
    """Time passes only in pauses."""
    clock = SimpleNamespace(now=0.0)

    def sleep(seconds):
        clock.now += seconds

    async def sleep_async(seconds):
        sleep(seconds)

    monkeypatch.setattr(waiting, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=sleep))
    monkeypatch.setattr(waiting, "asyncio", SimpleNamespace(sleep=sleep_async))
    return clock


@pytest.mark.parametrize(("limit_s", "moments"), [(5, [0, 2, 4, 5]), (0, [0]), (-1, [0])])
def test_the_first_try_is_at_once_and_the_last_at_the_deadline(clock, limit_s, moments):
    assert [clock.now for _ in waiting.tries(limit_s, every_s=2)] == moments


def test_until_gives_the_first_true_answer_or_the_last_false_one(clock):
    assert waiting.until(iter([0, None, "here", "later"]).__next__, 9, every_s=1) == "here"
    assert waiting.until(iter([0, None, "", "late"]).__next__, 2, every_s=1) == ""


def test_giving_up_ends_a_wait_early(clock):
    assert not waiting.until(lambda: False, 9, every_s=1, give_up=lambda: clock.now >= 3)
    assert clock.now == 3


def test_retry_repeats_only_the_named_errors_and_raises_the_last(clock):
    def step():
        if clock.now < 4:
            raise KeyError(clock.now)
        return "done"

    with pytest.raises(KeyError, match=r"0\.0"):
        waiting.retry(step, ValueError, 9)
    with pytest.raises(KeyError, match=r"2\.0"):
        waiting.retry(step, KeyError, 2, every_s=1)
    assert waiting.retry(step, KeyError, 9, every_s=1) == "done"


async def test_coroutines_wait_in_the_same_way(clock):
    async def is_late():
        return clock.now >= 3

    async def step():
        return 1 / (clock.now >= 6)

    assert not await waiting.until_async(is_late, 2, every_s=1)
    assert await waiting.until_async(is_late, 2, every_s=1)
    assert not await waiting.until_async(lambda: False, 1, every_s=1)
    with pytest.raises(ZeroDivisionError):
        await waiting.retry_async(step, ZeroDivisionError, 1, every_s=1)
    assert await waiting.retry_async(step, ZeroDivisionError, 1, every_s=1) == 1


def test_it_needs_no_django():
    program = "import sys, console.common.waiting; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
