"""The Designer in a browser."""

import re

from playwright.sync_api import expect


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def open_tab(page, name):
    page.get_by_role("navigation", name="Parts of the design").get_by_role("button", name=name).click()


def settled_price(page):
    expect(page.locator(".price")).to_have_attribute("aria-busy", "false")
    return float(re.sub(r"[$,]", "", page.locator("#price").text_content()))
