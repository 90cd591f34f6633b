import pytest

from console.access.audit.models import Entry


@pytest.fixture(autouse=True)
def _entries(db):
    for day, user, via, action, target, outcome, details in (
        (1, "ada", "console", "table.delete", "<b>one</b>", "done", {}),
        (2, "vic", "rest", "fault.start", "two", "denied", {"node": "n7"}),
        (3, "ada", "rest", "fault.end", "three", "done", {}),
    ):
        fields = {"user": user, "via": via, "action": action, "target": target, "outcome": outcome}
        Entry.objects.create(at=f"2026-01-0{day}T12:00Z", details=details, **fields)


@pytest.mark.parametrize(
    ("query", "days"),
    [
        ("user=&via=&until=", [3, 2, 1]),
        ("user=ada", [3, 1]),
        ("action=fault", [3, 2]),
        ("action=fault.end", [3]),
        ("via=rest&outcome=done", [3]),
        ("search=N7", [2]),
        ("search=one", [1]),
        ("search=%25", []),
        ("since=2026-01-02&until=2026-01-03T12:00:00Z", [2]),
    ],
)
def test_the_page_and_rest_filter_alike(admin_client, query, days):
    listed = admin_client.get(f"/api/v1/audit/?{query}").json()["results"]
    assert [int(entry["at"][8:10]) for entry in listed] == days
    assert [entry.at.day for entry in admin_client.get(f"/audit/?{query}").context["page"]] == days


@pytest.mark.parametrize(
    "query", ["via=pigeon", "since=yesterday", "user=%00", "until=0001-01-01T00:00%2B12"]
)
def test_a_bad_filter_is_named(admin_client, query):
    name = query.partition("=")[0]
    assert list(admin_client.get(f"/api/v1/audit/?{query}").json()) == [name]
    page = admin_client.get(f"/audit/?{query}")
    assert page.status_code == 400
    assert f"<code>{name}</code>" in page.text


def test_a_target_stays_text(admin_client):
    assert "&lt;b&gt;one" in admin_client.get("/audit/").text
