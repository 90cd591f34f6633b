"""A violation of the policy is an error in the browser's console, and so fails any test in this folder."""

import pytest
from playwright.sync_api import expect

from tests.support.waiting import wait_for


@pytest.mark.long
def test_the_reference_works_under_a_policy_that_blocks_inline_code(cluster, sign_in, console_errors):
    page = sign_in(cluster, "/reference/")
    # So long a list draws only the routes that are in view.
    page.get_by_label("Find a route").fill("get v1/cluster/")
    page.locator(".opblock-summary-path[data-path='/api/v1/cluster/']").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("under_replicated")
    assert console_errors == []

    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    wait_for(lambda: page.evaluate("globalThis.ran") or console_errors)
    assert page.evaluate("globalThis.ran") is None
    assert "Content Security Policy" in console_errors.pop()
