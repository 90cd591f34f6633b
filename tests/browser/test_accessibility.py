"""Every page: by axe-core in both themes, on a phone, from the side bar, and as each role."""

from contextlib import suppress
from urllib.parse import urlsplit

import pytest
from django.urls import resolve
from playwright.sync_api import TimeoutError as BrowserTimeoutError
from playwright.sync_api import expect

from console.common.roles import Role
from tests.support.accessibility import serious_faults
from tests.support.accounts import PASSWORD, person_on
from tests.support.browser import browser_context
from tests.support.offers import false_offers, hold_back_changes, least_role, links_of
from tests.support.pages import furnished, page_names, settle
from tests.support.phone import PHONE, phone_faults

LAPTOP = {"width": 1280, "height": 800}


@pytest.fixture(scope="module")
def addresses(cluster):
    cluster.wait_healthy()
    with furnished(cluster) as addresses:
        yield addresses


def narrow(page):
    """Charts take a moment to follow the window."""
    page.set_viewport_size(PHONE)
    with suppress(BrowserTimeoutError):
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth", timeout=10_000)


def test_the_side_bar_fits_a_laptop_and_works_by_keyboard(cluster, sign_in):
    page = sign_in(cluster, "/nodes/n1/")
    page.set_viewport_size({"width": 1280, "height": 640})
    menu = page.get_by_role("navigation", name="Main")
    assert menu.evaluate("menu => menu.scrollHeight <= menu.clientHeight")
    expect(menu.locator("[aria-current]")).to_have_text("Cluster")
    menu.get_by_role("link", name="Designer").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_role("navigation", name="Costs pages").get_by_role("link", name="Prices").press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Prices")
    expect(menu.locator("[aria-current]")).to_have_text("Costs")


def test_the_menu_opens_on_a_phone_and_has_no_serious_fault(cluster, sign_in):
    cluster.wait_healthy()
    page = sign_in(cluster, "/account/")
    page.set_viewport_size(PHONE)
    link = page.get_by_role("navigation", name="Main").get_by_role("link", name="Queues")
    expect(page.locator("#pulse")).to_contain_text("Healthy")
    expect(link).to_be_hidden()
    page.get_by_role("button", name="Menu").click()
    expect(link).to_be_visible()
    assert serious_faults(page) == []

    link.evaluate("link => { link.textContent = ''; }")
    assert "link-name" in serious_faults(page, "#menu")[0]


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_every_page_is_linked_has_no_serious_fault_and_fits_a_phone(cluster, sign_in, addresses):
    page = sign_in(cluster, "/account/")
    faults = []
    # The list of designs compares two with a button.
    leads_to = {"designs:list": {"designs:comparison"}}
    for name, address in addresses.items():
        page.set_viewport_size(LAPTOP)
        assert page.goto(cluster.url + address).ok, address
        settle(page)
        leads_to.setdefault(name, set()).update(
            resolve(urlsplit(url).path).view_name for url in links_of(page)
        )
        faults += serious_faults(page)
        narrow(page)
        faults += phone_faults(page)
    page.goto("about:blank")
    page.context.clear_cookies()
    page.goto(f"{cluster.url}/sign-in/")
    assert faults + serious_faults(page) == []

    reached = ["cluster:overview"]
    for name in reached:
        reached += leads_to.get(name, set()) - set(reached)
    assert set(page_names()) - set(reached) == set()


@pytest.mark.long
@pytest.mark.timeout(900)
@pytest.mark.parametrize("role", [Role.VIEWER, pytest.param(Role.OPERATOR, marks=pytest.mark.exhaustive)])
def test_no_page_offers_what_the_role_may_not_do(cluster, browser, addresses, role):
    with person_on(cluster, role.value) as person, browser_context(browser, viewport=LAPTOP) as context:
        page = context.new_page()
        page.goto(f"{cluster.url}/account/")
        page.get_by_label("Username").fill(person.username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{cluster.url}/account/")
        if role is Role.OPERATOR:
            hold_back_changes(page)
        faults, notes = [], {}
        for name, address in addresses.items():
            if role.covers(least_role("GET", address)):
                assert page.goto(cluster.url + address).ok, address
                settle(page)
                notes[name] = page.locator("#role-note").is_visible()
                faults += false_offers(page, role)
        assert faults == []
        assert notes["costs:prices"]
        assert notes["designs:editor"]
        assert notes["tables:item"] == (role is Role.VIEWER)
        assert not notes["costs:calculator"]

        page.goto(cluster.url + addresses["rest:reference"])
        page.get_by_label("Find a route").fill("post faults/heal")
        page.locator(".opblock-summary-path[data-path='/api/v1/faults/heal/']").click()
        expect(page.get_by_text("Least role: operator")).to_be_visible()
        expect(page.get_by_role("button", name="Try it out")).to_have_count(int(role is Role.OPERATOR))

        # The walk must see a control that is offered by mistake.
        page.goto(cluster.url + addresses["queues:queue"])
        settle(page)
        page.locator("[data-action=remove]").evaluate("button => button.removeAttribute('data-needs')")
        assert "DELETE" in false_offers(page, role)[0]
