import pytest
from django.contrib.auth.models import User

from console.data.sandboxes import lifecycle
from console.data.sandboxes.switch import COOKIE


@pytest.fixture
def made(db, client):
    user = User.objects.create_superuser("switcher")
    client.force_login(user)
    return lifecycle.create(user, "mine", "http://console")


def keys(client, **headers):
    return [key["access_key_id"] for key in client.get("/api/v1/keys/", headers=headers).json()["results"]]


def test_a_pages_own_sandbox_goes_before_the_browsers(client, made):
    sandbox, env = made
    client.cookies[COOKIE] = sandbox.pk
    assert keys(client) == [env["AWS_ACCESS_KEY_ID"]]
    assert keys(client, ringside_sandbox="0") == []


@pytest.mark.parametrize("gone", ["999999", "x", "9" * 30])
def test_a_page_of_a_deleted_sandbox_never_acts_on_the_default_one(client, made, gone):
    headers = {"Ringside-Sandbox": gone}
    reply = client.post("/api/v1/keys/", {"name": "x"}, content_type="application/json", headers=headers)
    assert (reply.status_code, keys(client)) == (404, [])
    client.cookies[COOKIE] = gone
    assert keys(client) == []


@pytest.mark.parametrize(
    ("sandbox", "says"), [(0, "default sandbox can only be copied"), (999999, "no sandbox 999999")]
)
def test_a_reset_says_why_it_finds_no_sandbox(client, made, sandbox, says):
    reply = client.post(f"/api/v1/sandboxes/{sandbox}/reset/")
    assert reply.status_code == 404
    assert says in reply.json()["detail"]


def test_a_name_cannot_break_the_lines_of_a_list(client, made):
    reply = client.post("/api/v1/sandboxes/", {"name": "a\nb"}, content_type="application/json")
    assert (reply.status_code, list(reply.json())) == (400, ["name"])
