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
