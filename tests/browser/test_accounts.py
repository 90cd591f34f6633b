import secrets

import psycopg
import pytest
from playwright.sync_api import expect

from tests.support.accounts import PASSWORD, person_on


@pytest.fixture
def visit(new_context, sign_in):
    """A page in a browser of its own, signed in as another user."""
    context = new_context()
    context.set_default_timeout(60_000)

    def visit(cluster, username, path):
        page = context.new_page()
        page.goto(cluster.url + path)
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(cluster.url + path)
        return page

    return visit


def confirm(page, label):
    with page.expect_navigation():
        page.get_by_role("dialog").get_by_role("button", name=label).click()


@pytest.mark.long
def test_an_admin_adds_promotes_and_deletes_a_user(cluster, sign_in, visit):
    name = f"ada-{secrets.token_hex(3)}"
    admin = sign_in(cluster, "/users/")
    admin.get_by_role("button", name="Add user").click()
    admin.get_by_label("Username").fill(name)
    admin.get_by_label("Password", exact=True).fill(PASSWORD)
    admin.get_by_label("The same again").fill(PASSWORD)
    confirm(admin, "Add user")

    ada = visit(cluster, name, "/nodes/")
    expect(ada.locator("#nodes [data-crash]").first).to_be_attached()
    expect(ada.get_by_role("main").get_by_role("button")).to_have_count(0)

    admin.get_by_role("button", name=f"Change role of {name}").click()
    admin.get_by_role("dialog").get_by_label("Role").select_option("operator")
    confirm(admin, "Change role")
    ada.reload()
    expect(ada.locator("#nodes [data-crash]").first).to_be_visible()
    expect(ada.get_by_role("button", name="Add node")).to_have_count(0)

    admin.get_by_role("button", name=f"Delete {name}").click()
    confirm(admin, "Delete user")
    expect(ada.locator("#stale")).to_contain_text("signed out")


@pytest.mark.long
def test_a_viewer_manages_their_token_and_password(cluster, visit):
    with person_on(cluster, "viewer") as viewer:
        page = visit(cluster, viewer.username, "/account/")
        page.get_by_role("button", name="New token").click()
        page.get_by_label("Name", exact=True).fill("<i>nightly")
        page.get_by_role("button", name="Make token").click()
        token = page.locator("#issued").inner_text()
        assert cluster.rest("GET", "me/", token=token)[1]["username"] == viewer.username
        confirm(page, "Done")
        page.get_by_role("button", name="Revoke <i>nightly").click()
        confirm(page, "Revoke token")
        assert cluster.rest("GET", "me/", token=token)[0] == 401

        page.get_by_role("button", name="Change password").click()
        page.get_by_label("Current password").fill(PASSWORD)
        page.get_by_label("New password").fill("battery staple")
        page.get_by_label("The same again").fill("battery stable")
        page.get_by_role("dialog").get_by_role("button", name="Change password").click()
        expect(page.get_by_role("dialog")).to_contain_text("The two passwords differ")
        page.get_by_label("The same again").fill("battery staple")
        confirm(page, "Change password")
        expect(page.get_by_role("heading", name="Account")).to_be_visible()


@pytest.mark.long
def test_an_admin_enables_a_restored_user_and_token(cluster, sign_in, console_errors):
    with person_on(cluster, "viewer") as ada:
        with psycopg.connect(cluster.settings["RINGSIDE_CONTROL_URL"]) as control:
            disable = "UPDATE auth_user SET is_active = false WHERE username = %s RETURNING id"
            user_id = control.execute(disable, [ada.username]).fetchone()
            control.execute("UPDATE accounts_token SET enabled = false WHERE user_id = %s", user_id)
        page = sign_in(cluster, "/users/")
        card = page.get_by_role("form", name="Restored, and disabled")
        card.get_by_label("test", exact=True).check()
        card.get_by_role("button", name="Enable selected").click()
        expect(card.get_by_role("alert")).to_contain_text("Enable that user too")
        console_errors.clear()
        card.get_by_label("Select all").check()
        card.get_by_role("button", name="Enable selected").click()
        expect(card).to_have_count(0)
        assert cluster.rest("GET", "me/", token=ada.token)[1]["username"] == ada.username
