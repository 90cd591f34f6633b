import ast
import html
import re
import shlex

import pytest

from console.access.accounts.models import AccessKey
from tests.support.accounts import make_user

AWKWARD_SECRET = "a'b\"c$(d)</pre>&\\"


@pytest.fixture
def key(admin_user):
    return AccessKey.objects.create(user=admin_user, access_key_id="MINE", secret=AWKWARD_SECRET)


def snippet(client, name):
    page = client.get("/connect/", {"client": name}).text
    return html.unescape(re.search(r'<pre id="snippet"[^>]*>(.*?)</pre>', page, re.DOTALL)[1])


def test_a_secret_stays_one_word_in_the_shell(admin_client, key):
    assert f"AWS_SECRET_ACCESS_KEY={AWKWARD_SECRET}" in shlex.split(snippet(admin_client, "cli"))


def test_a_secret_stays_one_string_in_python(admin_client, key):
    tree = ast.parse(snippet(admin_client, "python"))
    assert AWKWARD_SECRET in [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]


@pytest.mark.parametrize("name", ["cli", "python", "javascript", "unknown"])
def test_snippets_name_this_endpoint(admin_client, key, settings, name):
    settings.RINGSIDE_API_URL = "http://127.0.0.1:18123"
    assert "http://127.0.0.1:18123" in snippet(admin_client, name)


def test_another_users_key_is_not_shown(client, key):
    client.force_login(make_user("operator"))
    page = client.get("/connect/").text
    assert "You have no key without limits" in page
    assert "MINE" not in page


def test_the_page_is_never_cached(admin_client, key):
    assert "no-store" in admin_client.get("/connect/")["Cache-Control"]
