import pytest

from console.access.accounts import keys, users
from console.access.accounts.keyring import OWN_KEY_ID, load_keys
from console.access.accounts.models import AccessKey
from console.common.roles import Role
from storeengine.wire.keys import Access, Limits

KEYS = "/api/v1/keys/"


@pytest.fixture
def ada(db, client):
    user = users.create("ada", "unguessable words", Role.OPERATOR)
    client.force_login(user)
    return user


def make(client, **body):
    return client.post(KEYS, {"name": "reports", **body}, "application/json")


def test_the_secret_is_given_once(client, ada):
    made = make(client, read_only=True, tables=["b-b", "a.a", "b-b"])
    key = made.json()
    assert (made.status_code, made["Cache-Control"]) == (201, "no-store")
    assert (key["user"], key["access"], key["tables"]) == ("ada", "read", ["a.a", "b-b"])
    loaded = load_keys()[key["access_key_id"]]
    assert loaded.secret == key["secret_access_key"]
    assert loaded.limits == Limits(Access.READ, frozenset({"a.a", "b-b"}))
    for path in (KEYS, "/keys/"):
        assert key["access_key_id"] in client.get(path).text
        assert key["secret_access_key"] not in client.get(path).text
    assert key["secret_access_key"] not in client.get("/connect/").text


def test_a_key_follows_its_owners_role(ada, admin_user):
    key_id = keys.issue(ada, "app").access_key_id
    seen = []
    for role in Role:
        users.change(ada, role=role)
        seen.append(load_keys()[key_id].limits)
    assert seen == [Limits(Access.READ), Limits(Access.WRITE), None]
    users.remove(ada)
    assert list(load_keys()) == [OWN_KEY_ID]


def test_only_an_admin_handles_the_keys_of_others(client, ada, admin_client, admin_user):
    theirs = keys.issue(admin_user, "theirs").access_key_id
    assert make(client, user=admin_user.username).status_code == 403
    assert client.get(KEYS).json()["results"] == []
    assert theirs not in client.get("/keys/").text
    assert client.delete(f"{KEYS}{theirs}/").status_code == 404

    hers = make(admin_client, user="ada").json()
    assert (hers["user"], hers["access"]) == ("ada", "write")
    assert admin_client.get(KEYS).json()["count"] == 2
    assert admin_client.delete(f"{KEYS}{hers['access_key_id']}/").status_code == 204
    assert [key.access_key_id for key in AccessKey.objects.all()] == [theirs]
    assert make(admin_client, user="nobody").status_code == 404


@pytest.mark.parametrize(
    "body", [{"tables": []}, {"tables": ["shop-*"]}, {"tables": "Shop"}, {"readonly": True}, {"name": ""}]
)
def test_a_doubtful_request_makes_no_key(client, ada, body):
    reply = make(client, **body)
    assert (reply.status_code, list(reply.json())) == (400, list(body))
    assert not AccessKey.objects.exists()


def test_a_user_has_only_so_many(client, ada, monkeypatch):
    monkeypatch.setattr(keys, "MAX_PER_USER", 1)
    assert make(client).status_code == 201
    assert "Revoke one first" in make(client).json()["detail"]
