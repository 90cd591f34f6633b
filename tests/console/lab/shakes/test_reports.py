"""A shake's report as JSON, as files and as a page."""

import re
from typing import get_args
from xml.etree import ElementTree

import pytest

from console.access.audit.models import Entry
from console.lab.shakes.model.report import Cell
from console.lab.shakes.models import SavedShake
from console.lab.shakes.reports.legend import CELLS
from tests.support.accounts import make_user, with_session
from tests.support.saved_shakes import make_shake

AWKWARD = "<script>alert(1)</script> ]]> & \"'` \x1b[31m \x08 \uffff \N{SNOWMAN}"


def junit_of(client, shake):
    return ElementTree.fromstring(client.get(f"/api/v1/shakes/{shake.pk}/junit/").content).find("testsuite")


def test_the_legend_explains_every_cell():
    assert CELLS.keys() == set(get_args(Cell))
    assert len({look.icon for look in CELLS.values()}) == len(CELLS)


def test_junit_has_a_case_for_each_pattern_and_fault(admin_client, admin_user):
    suite = junit_of(admin_client, make_shake(admin_user))
    assert {case.get("name"): [mark.tag for mark in case] for case in suite.iter("testcase")} == {
        "UpdateItem plain, when lost-reply": ["failure"],
        "UpdateItem plain, when conflict": ["skipped"],
        "UpdateItem plain, when throttle": [],
        "UpdateItem plain, when error": ["skipped"],
        "UpdateItem plain, when error-once": [],
    }
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["5", "1", "0", "2"]
    for part in ("5 in a clean run, but 10", "table.update_item()", "shake --password", "resent:UpdateItem:"):
        assert part in suite.find("testcase/failure").text


def test_no_verdict_is_an_error_in_junit(admin_client, admin_user):
    shake = make_shake(admin_user, verdict="unknown", summary="It failed.", output="Oh", rows=[], findings=[])
    suite = junit_of(admin_client, shake)
    assert (suite.get("tests"), suite.get("errors")) == ("1", "1")
    assert suite.find("testcase/error").text == "It failed.\nOh"


def test_users_text_breaks_neither_file(admin_client, admin_user):
    shake = make_shake(admin_user, AWKWARD, output=AWKWARD)
    assert junit_of(admin_client, shake).get("name") == re.sub("[\x1b\x08\uffff]", "\ufffd", AWKWARD)
    html = admin_client.get(f"/api/v1/shakes/{shake.pk}/html/").text
    assert "&lt;script&gt;" in html
    assert "[31m" not in re.search("<pre>secret-output.*?</pre>", html)[0]
    assert not re.search(r"<script|<link|<button|<img|url\(|@import", html)
    # Every link and icon leads to something in the file itself.
    targets = {f"#{one}" for one in re.findall(r' id="([^"]+)"', html)}
    assert {"#resent:UpdateItem:0123456789abcdef"} < set(re.findall(r'href="([^"]+)"', html)) <= targets


@pytest.mark.django_db
def test_only_its_owner_and_admins_see_commands_and_output(admin_user):
    owner = make_user("operator", "owner")
    shake = make_shake(owner, verdict="unknown", output="secret-obstacle")
    paths = [f"/shakes/{shake.pk}/", *(f"/api/v1/shakes/{shake.pk}/{end}" for end in ("", "html/", "junit/"))]
    secrets = {"secret-argument", "secret-output", "secret-obstacle"}
    for user, seen in ((owner, secrets), (admin_user, secrets), (make_user("operator"), set())):
        client = with_session(user)
        for path in paths:
            text = client.get(path).text
            assert "was applied twice" in text
            assert set(re.findall(r"secret-\w+", text)) == seen, (user, path)
        assert ("Delete this shake" in client.get(paths[0]).text) == bool(seen)


def test_only_its_owner_and_admins_delete_a_shake_and_the_audit_names_it(admin_client):
    path = f"/api/v1/shakes/{make_shake(make_user('operator', 'owner')).pk}/"
    other = with_session(make_user("operator"))
    assert other.post(f"{path}stop/").status_code == other.delete(path).status_code == 403
    assert admin_client.delete(path).status_code == 204
    assert list(Entry.objects.order_by("id").values_list("action", "outcome", "details__about")) == [
        ("shake.stop", "denied", "plain"),
        ("shake.delete", "denied", "plain"),
        ("shake.delete", "done", "plain"),
    ]


def test_a_running_shake_has_no_files(admin_client, admin_user):
    shake = make_shake(admin_user, state="shaking")
    SavedShake.objects.update(ended_at=None)
    for kind in ("html", "junit"):
        assert admin_client.get(f"/api/v1/shakes/{shake.pk}/{kind}/").status_code == 409


def test_lists_are_brief_and_an_empty_one_says_how_to_start(admin_client, admin_user):
    assert "ringside shake -- " in admin_client.get("/shakes/").text
    shake = make_shake(admin_user, runs=7, seconds=1.5)
    whole = admin_client.get(f"/api/v1/shakes/{shake.pk}/").json()
    (brief,) = admin_client.get("/api/v1/shakes/").json()["results"]
    assert brief.items() < whole.items()
    assert {"verdict", "summary", "runs"} <= brief.keys()
    assert not any(isinstance(value, list) for value in brief.values())
    assert "1 finding." in admin_client.get("/shakes/").text
