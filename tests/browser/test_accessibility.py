"""axe-core, on every page and in both themes."""

import pytest
from playwright.sync_api import TimeoutError as BrowserTimeoutError
from playwright.sync_api import expect

from tests.support.accessibility import serious_faults
from tests.support.pages import furnished, settle

PHONE = {"width": 390, "height": 800}
LAPTOP = {"width": 1280, "height": 800}


def fits(page):
    """Charts take a moment to follow the window."""
    try:
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth", timeout=10_000)
    except BrowserTimeoutError:
        return False
    return True


def test_the_menu_opens_on_a_phone_and_has_no_serious_fault(cluster, sign_in):
    cluster.wait_healthy()
    page = sign_in(cluster, "/account/")
    page.set_viewport_size(PHONE)
    link = page.get_by_role("navigation", name="Main").get_by_role("link", name="Ranges")
    expect(page.locator("#pulse")).to_contain_text("Healthy")
    expect(link).to_be_hidden()
    page.get_by_role("button", name="Menu").click()
    expect(link).to_be_visible()
    assert serious_faults(page) == []

    link.evaluate("link => { link.textContent = ''; }")
    assert "link-name" in serious_faults(page, "#menu")[0]


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_every_page_has_no_serious_fault_and_fits_a_phone(cluster, sign_in):
    cluster.wait_healthy()
    page = sign_in(cluster, "/account/")
    faults = []
    with furnished(cluster) as addresses:
        for address in addresses.values():
            page.set_viewport_size(LAPTOP)
            assert page.goto(cluster.url + address).ok, address
            settle(page)
            faults += serious_faults(page)
            page.set_viewport_size(PHONE)
            if not fits(page):
                faults.append(f"{address} is wider than a phone")
        page.goto("about:blank")
    page.context.clear_cookies()
    page.goto(f"{cluster.url}/sign-in/")
    assert faults + serious_faults(page) == []
