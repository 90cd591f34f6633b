"""Playwright on the system's Chromium.

Playwright's synchronous API leaves its event loop marked as running in the main thread. pytest-asyncio could
then start no other, and Django would refuse queries. So the mark is shown only to tests that use the browser.
"""

import asyncio
import os
from contextlib import contextmanager, suppress
from unittest import mock

from scripts.chromium import find_chromium

CLOSE_TIMEOUT_S = 15

_loop = None


@contextmanager
def running_browser():
    from playwright.sync_api import sync_playwright

    global _loop
    program = find_chromium()
    assert program, "Chromium was not found. Run `make test`, or set RINGSIDE_CHROMIUM."
    playwright = sync_playwright().start()
    _loop = asyncio.get_running_loop()
    try:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])
    finally:
        with browser_turn():
            playwright.stop()
            _loop = None


@contextmanager
def browser_context(browser, **options):
    """Closing a context in the middle of a navigation can hang. It is then left to end with the browser."""
    context = browser.new_context(**options)
    try:
        yield context
    finally:
        # The public `close` takes no timeout.
        with suppress(TimeoutError):
            context._sync(asyncio.wait_for(context._impl_obj.close(reason=None), CLOSE_TIMEOUT_S))


@contextmanager
def browser_turn():
    asyncio._set_running_loop(_loop)
    try:
        # The loop runs only inside Playwright's calls, so a query blocks nothing.
        with mock.patch.dict(os.environ, DJANGO_ALLOW_ASYNC_UNSAFE="1"):
            yield
    finally:
        asyncio._set_running_loop(None)
