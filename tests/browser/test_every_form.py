"""A new sign-in, a double click, a refusal and leaving, on every form."""

import re
import secrets
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.browser.forms import FORMS, OTHERS
from tests.support.accounts import PASSWORD, person_on
from tests.support.dynamodb import table_request
from tests.support.tables import fresh_name

FRONTEND = Path(__file__).parents[2] / "frontend"
QUICK = {"tables/create.html", "sequences/list.js", "drills/editor.html"}
DESIGNED = {
    "name": "Shop",
    "partition_key": {"name": "id", "type": "S"},
    "entities": [{"name": "Entity", "attributes": [{"name": "id", "type": "S"}]}],
}
JARGON = re.compile(r"\b[a-z]+_[a-z_]+\b|\.member\b|validation errors? detected|CSRF")


def test_every_form_is_listed():
    found = Counter()
    for folder, pattern in (("templates", "<form"), ("static/js", r'h\("form"|confirm(?:Dialog|Plan)\(')):
        for path in (FRONTEND / folder).rglob("*.*"):
            found[str(path.relative_to(FRONTEND / folder))] = len(re.findall(pattern, path.read_text()))
    listed = Counter(source for source, *_ in {(f.source, f.path, f.opens, f.within) for f in FORMS})
    del listed["leaderless/fields.html"]  # It lays out a second use of the form in tables/setting.html.
    assert +found == listed + Counter(OTHERS)


def enter(page, username):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").dblclick()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


@pytest.fixture(scope="module")
def world(cluster):
    """One of everything that a form needs, and two admins."""
    name = f"forms{secrets.token_hex(3)}"
    with ExitStack() as stack:

        def make(path, body, identity):
            status, made = cluster.rest("POST", path, body)
            assert status in (200, 201, 202), made
            stack.callback(cluster.rest, "DELETE", f"{path}{made[identity]}/")
            return made[identity]

        units = {"ReadCapacityUnits": 5, "WriteCapacityUnits": 5}
        for suffix, more in {
            "": {},
            "-l": {"Replication": {"Mode": "leaderless"}},
            "-p": {"BillingMode": "PROVISIONED", "ProvisionedThroughput": units},
        }.items():
            make("tables/", table_request(name + suffix, pk="S", **more), "TableName")
        recovery = f"tables/{name}-p/recovery/"
        cluster.rest("PUT", recovery, {"PointInTimeRecoveryEnabled": True})
        stack.callback(cluster.rest, "PUT", recovery, {"PointInTimeRecoveryEnabled": False})
        make("queues/", {"name": name}, "name")
        make("sequences/", {"name": name}, "name")
        make("backups/", {"table": name, "name": name}, "id")
        recording = make("recordings/", {}, "id")
        cluster.rest("POST", f"recordings/{recording}/stop/")
        listed = cluster.rest("GET", "experiments/?page_size=100")[1]["results"]
        computed = next(each["name"] for each in listed if each["is_computed"])
        settings = cluster.rest("GET", f"experiments/{computed}/")[1]["settings"]
        setting = next(each for each in settings if each["kind"] == "integer")
        known = {each["id"] for each in cluster.rest("GET", "designs/?page_size=1000")[1]["results"]}
        yield {
            "t": name,
            "design": make("designs/", {"design": {"name": name, "tables": [DESIGNED]}}, "id"),
            "experiment": computed,
            "recording": recording,
            "setting": setting["name"],
            "value": str(setting["default"] - 1),
            "own": stack.enter_context(person_on(cluster, "admin")).username,
            "other": stack.enter_context(person_on(cluster, "admin")).username,
        }
        for each in cluster.rest("GET", "designs/?page_size=1000")[1]["results"]:
            if each["id"] not in known:
                cluster.rest("DELETE", f"designs/{each['id']}/")


@pytest.fixture(scope="module")
def jars():
    """Cookies by sign-in, which takes too long to do for every form."""
    return {}


@pytest.fixture
def page(new_context, cluster, world, jars):
    """`page.become(who)` does to the browser what a sign-in in another tab does. None ends the session."""
    expect.set_options(timeout=30_000)
    context = new_context(base_url=cluster.url, locale="en-US")
    context.set_default_timeout(30_000)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda asked: asked.accept())

    def become(who):
        context.clear_cookies()
        if who and who not in jars:
            tab = context.new_page()
            tab.goto("/account/")
            enter(tab, world[who.removesuffix(" again")])
            jars[who] = context.cookies()
            tab.close()
        context.add_cookies(jars.get(who, []))

    page.become = become
    become("own")
    yield page
    assert faults == []


@pytest.mark.parametrize(
    "form",
    [
        pytest.param(
            form,
            id=f"{form.source} {form.label or form.button}",
            marks=[] if form.source in QUICK else [pytest.mark.long],
        )
        for form in FORMS
    ],
)
def test_a_form(page, world, form):
    def filled(text):
        return re.sub(r"\{(\w+)\}", lambda match: str(world[match[1]]), text)

    def reach():
        expect(page.locator("#pulse")).not_to_have_text("Connecting…")
        for opener in form.opens:
            page.get_by_role("button", name=filled(opener), exact=True).first.click()

    def control(label):
        return scope.get_by_label(filled(label), exact=True).locator("visible=true")

    def fill():
        for label, value in {**form.others, **({form.label: text} if form.label else {})}.items():
            control(label).fill(value)

    text = filled(form.text)
    scope = page.get_by_role("dialog" if form.opens and form.source.endswith(".js") else "main")
    if form.within:
        scope = scope.locator(f'[aria-label="{form.within}"]')
    page.goto(filled(form.path))
    reach()
    fill()

    if form.label:
        page.goto("/connect/")
        stored = page.evaluate("JSON.stringify([{...sessionStorage}, {...localStorage}])")
        page.go_back()
        reach()
        if form.is_kept:
            expect(control(form.label)).to_have_value(text)
        else:
            assert "draft" not in stored or text not in stored
        fill()
    if not form.sends:
        return

    writes = []

    def is_write(reply):
        is_turned_away = reply.status in (401, 403)
        return reply.request.method != "GET" and not is_turned_away and re.search(form.sends, reply.url)

    page.on("response", lambda reply: is_write(reply) and writes.append(reply.status))
    button = scope.get_by_role("button", name=form.button, exact=True)
    for who, words in ((None, "Sign in again in another tab"), ("other", f"signed in as {world['other']}")):
        page.become(who)
        button.click()
        expect(page.get_by_text(words).first).to_be_visible()
    assert writes == []
    if form.label:
        expect(control(form.label)).to_have_value(text)

    page.become("own again")
    loads = []
    page.on("load", lambda _: loads.append(True))
    with page.expect_response(is_write) as answer:
        button.dblclick()
    # Closing the browser's context while the next page is on its way can hang.
    if answer.value.request.is_navigation_request() and not loads:
        page.wait_for_event("load")
    if form.says:
        expect(page.get_by_text(form.says).first).to_be_visible()
    if answer.value.status >= 400 or form.says:
        refusals = page.locator(
            ".field-error, .errorlist, main .notice.error, dialog .notice.error, .empty[role=alert]"
        )
        expect(refusals.filter(has_text=re.compile(r"\w")).first).to_be_visible()
        assert not JARGON.search(" ".join(refusals.all_inner_texts()))
    # A second write would have been sent before this request.
    page.request.get("/session/")
    assert len(writes) == 1
    if answer.value.ok and form.source == "designs/list.js":
        # Closing the browser halfway through the next page would leave that page's errors behind.
        expect(page.locator("#saved")).to_have_text("Saved")


def test_a_table_is_created_once_and_leaves_no_draft(page, cluster):
    name = fresh_name()
    page.goto("/tables/~new/")
    page.get_by_label("Table name").fill(name)
    page.get_by_label("Partition key", exact=True).fill("id")
    page.evaluate("() => { for (const _ of [1, 2]) document.querySelector('main form').requestSubmit(); }")
    expect(page.get_by_text(f"Created the table {name}.")).to_be_visible()
    page.goto("/tables/~new/")
    expect(page.get_by_label("Table name")).to_have_value("")
    cluster.rest("DELETE", f"tables/{name}/")


@pytest.mark.long
def test_a_draft_is_its_users_alone_and_can_be_discarded(page):
    source = page.get_by_label("The drill, in YAML")
    page.goto("/drills/new/")
    first = source.input_value()
    source.fill("name: private")
    page.goto("/connect/")
    page.become("other")
    page.reload()
    page.go_back()
    expect(page.locator("#finding")).to_contain_text("is valid")
    expect(source).to_have_value(first)
    page.become("own again")
    page.reload()
    expect(source).to_have_value("name: private")
    page.get_by_role("button", name="Discard").click()
    expect(source).to_have_value(first)


@pytest.mark.long
def test_an_interval_is_refused_in_the_forms_own_words(page):
    page.goto("/schedules/")
    page.get_by_role("button", name="New schedule").click()
    page.get_by_label("At an interval").check()
    page.get_by_label("Every", exact=True).fill("0")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Every", exact=True)).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_role("dialog").get_by_role("alert").first).to_contain_text(
        "Every: Choose from 1 minute"
    )


def test_a_long_link_survives_sign_in(page, cluster, world):
    link = f"{cluster.url}/calculator/?item={quote('{}' + ' ' * 800)}"
    assert len(link) > 2400
    page.become(None)
    page.goto(link)
    with page.expect_request(link):
        enter(page, world["own"])
    expect(page.get_by_label("Paste an item")).to_have_value("{}" + " " * 800)


def test_enter_held_down_opens_a_dialog_and_does_not_confirm_it(page):
    page.goto("/nodes/")
    page.get_by_role("button", name="Crash n1").focus()
    page.evaluate("""() => addEventListener("submit", (event) => {
        window.confirmed = true;
        event.preventDefault();
        event.stopPropagation();
    }, true)""")
    page.keyboard.down("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    for _ in range(3):
        page.keyboard.down("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    assert not page.evaluate("window.confirmed")


def test_a_quick_second_click_on_next_turns_another_page(page, cluster, world):
    table = world["t"]
    for number in range(3):
        cluster.client().put_item(TableName=table, Item={"pk": {"S": str(number)}})
    page.goto(f"/tables/{table}/?size=1")
    for clicks in (1, 2):
        expect(page.locator("#page-number")).to_have_text(f"Page {clicks}")
        page.locator("#next").hover()
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
    expect(page.locator("#page-number")).to_have_text("Page 3")


def test_a_draft_outlives_a_save_that_fails(page):
    def fail(route):
        if route.request.method == "POST":
            route.fulfill(status=502, content_type="text/html", body="Bad gateway")
        else:
            route.continue_()

    page.route("**/tables/~new/", fail)
    page.goto("/tables/~new/")
    page.get_by_label("Table name").fill("unsaved")
    page.get_by_role("button", name="Create table").click()
    expect(page.get_by_text("Bad gateway")).to_be_visible()
    page.goto("/tables/~new/")
    expect(page.get_by_label("Table name")).to_have_value("unsaved")


def test_a_saved_form_that_the_browser_has_kept_leaves_no_draft(page):
    page.goto("/tables/~new/")
    page.get_by_label("Table name").fill("saved")
    # Playwright's browser keeps no pages. A kept one sees this on Back, after its draft has been removed.
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', { persisted: true }))")
    page.reload()
    expect(page.get_by_label("Table name")).to_have_value("")


def test_polling_goes_on_after_a_read_that_hangs(page, world):
    hanging = []
    page.add_init_script("AbortSignal.timeout = () => (window.patience = new AbortController()).signal")
    page.route("**/api/v1/queues/?*", lambda route: route.continue_() if hanging else hanging.append(route))
    with page.expect_request("**/api/v1/queues/?*"):
        page.goto(f"/queues/?prefix={world['t']}")
    page.evaluate("patience.abort()")
    expect(page.get_by_role("link", name=world["t"], exact=True)).to_be_visible()
