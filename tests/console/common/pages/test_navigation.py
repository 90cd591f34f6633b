import pytest
from django.contrib.auth.models import User
from django.urls import reverse

from console.common.pages.navigation import Navigation
from console.common.roles import Role, flags_of
from tests.support.pages import page_names


@pytest.fixture
def navigation(rf):
    def navigation(path, role=Role.ADMIN):
        request = rf.get(path)
        request.user = User(**flags_of(role))
        return Navigation(request)

    return navigation


def test_every_page_is_a_tab_or_lies_below_one(navigation):
    """Every address lies below the overview's, so that is where a forgotten page ends up."""
    paths = [reverse(name, kwargs=dict.fromkeys(needed, 1)) for name, needed in page_names().items()]
    assert [path for path in paths if navigation(path).tab.url == "/"] == ["/"]


@pytest.mark.parametrize(
    ("path", "entry", "tab", "is_below"),
    [
        ("/", "Cluster", "Overview", False),
        ("/nodes/n1/", "Cluster", "Nodes", True),
        ("/drills/runs/", "Drills", "Runs", False),
        ("/drills/runs/7/", "Drills", "Runs", True),
        ("/tables/orders/cost/", "Tables", "Tables", True),
    ],
)
def test_the_current_entry_and_tab_follow_the_address(navigation, path, entry, tab, is_below):
    found = navigation(path)
    assert (found.entry.label, found.tab.label, found.is_below_tab) == (entry, tab, is_below)


def test_an_entry_leads_to_the_first_tab_that_the_role_may_open(navigation):
    first = {entry.label: entry.tabs[0].url for entry in navigation("/", Role.VIEWER).entries}
    assert (first["Connect"], first["Access"]) == ("/reference/", "/keys/")
