import pytest
from django.contrib.auth.models import User

from console.access.accounts import keys, tokens
from console.access.accounts.enabling import Accounts
from console.access.accounts.keyring import load_keys
from console.access.accounts.models import AccessKey, Token
from tests.support.accounts import make_user, with_session

pytestmark = pytest.mark.django_db


@pytest.fixture
def ada(db):
    """She has two tokens and a key, and all four are as a restore leaves them."""
    ada = make_user("operator", "ada")
    ada.issued = [tokens.issue(ada, name) for name in ("wanted", "leaked")]
    ada.key_id = keys.issue(ada, "app").access_key_id
    User.objects.update(is_active=False)
    for model in (Token, AccessKey):
        model.objects.update(enabled=False)
    return ada


@pytest.fixture
def post(ada):
    client = with_session(make_user("admin"))
    return lambda path, **body: client.post(f"/api/v1/{path}", body, content_type="application/json")


def test_only_what_is_named_is_enabled_and_twice_is_once(ada, post):
    (wanted, wanted_text), (_, leaked_text) = ada.issued
    for _ in range(2):
        assert post("enable/", users=["ada"], tokens=[wanted.pk]).status_code == 204
    assert [tokens.user_for_token(text) for text in (wanted_text, leaked_text)] == [ada, None]
    assert ada.key_id not in load_keys()
    assert post("enable/", keys=[ada.key_id]).status_code == 204
    assert ada.key_id in load_keys()


def test_a_refusal_enables_nothing(ada, post):
    for body, status, cause in [
        ({"keys": [ada.key_id]}, 400, "belongs to ada, who is disabled"),
        ({"users": ["ada", "nobody"]}, 404, "no user named nobody"),
        ({"users": ["ada"], "tokens": [2**62]}, 404, "no token"),
        ({"users": "ada"}, 400, "list"),
    ]:
        reply = post("enable/", **body)
        assert (reply.status_code, cause in str(reply.json())) == (status, True)
    assert Accounts.disabled().counts == {"user": 1, "token": 2, "AWS key": 1}


@pytest.mark.parametrize("path", ["tokens/", "keys/"])
def test_a_disabled_user_gets_nothing_new(post, path):
    assert post(path, name="new", user="ada").json()["detail"] == "ada is disabled. Enable that user first."
