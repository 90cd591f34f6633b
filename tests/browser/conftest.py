from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser_context

PATIENCE_MS = 60_000


@pytest.fixture
def console_errors():
    """Every error that the browser logs. One that is still in the list at the end fails the test."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture(scope="session")
def sessions():
    """The cookies from signing in to each cluster, which takes too long to do for every test."""
    return {}


@pytest.fixture
def new_context(browser):
    """`new_context(**options)` gives a browser context that is closed after the test."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(browser_context(browser, **options))


@pytest.fixture
def sign_in(console_errors, new_context, sessions):
    """`sign_in(cluster)` gives a page that is signed in, by the form if this is the cluster's first."""
    expect.set_options(timeout=PATIENCE_MS)
    context = new_context(viewport={"width": 1280, "height": 800}, locale="en-US")
    context.set_default_timeout(PATIENCE_MS)
    context.on("console", lambda message: message.type == "error" and console_errors.append(message.text))
    context.on("weberror", lambda failure: console_errors.append(str(failure.error)))

    def sign_in(cluster, path="/"):
        page = context.new_page()
        context.add_cookies(sessions.get(cluster, []))
        page.goto(cluster.url + path)
        if page.url != cluster.url + path and page.get_by_role("button", name="Sign in").count():
            page.get_by_label("Username").fill(cluster.username)
            page.get_by_label("Password").fill(cluster.password)
            page.get_by_role("button", name="Sign in").click()
            page.wait_for_url(cluster.url + path)
            sessions[cluster] = context.cookies()
        return page

    return sign_in
