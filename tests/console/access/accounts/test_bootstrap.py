import psycopg
import pytest
from django.contrib.auth import authenticate
from django.contrib.auth.models import User

from console.access.accounts import users
from console.access.accounts.bootstrap import ensure_first_user
from console.access.accounts.credentials import Credentials
from console.access.accounts.models import AccessKey, Token
from console.access.accounts.tokens import user_for_token
from console.common.notifications import Topic
from tests.support.accounts import make_user

FIRST = Credentials(
    secret_key="unused",
    username="admin",
    password="first password",
    token="a-long-random-token",
    access_key_id="AKIAEXAMPLE",
    secret_access_key="secret",
)


@pytest.fixture
def user(db):
    ensure_first_user(FIRST)
    return User.objects.get()


def test_every_credential_works(user):
    assert authenticate(username="admin", password="first password") == user
    assert user_for_token(FIRST.token) == user
    assert list(user.access_keys.values_list("access_key_id", "secret")) == [("AKIAEXAMPLE", "secret")]


def test_a_later_start_adds_nothing(user):
    ensure_first_user(FIRST)
    assert [model.objects.count() for model in (User, Token, AccessKey)] == [1, 1, 1]


def test_a_changed_password_stays(user):
    user.set_password("my own")
    user.save()
    ensure_first_user(FIRST)
    assert authenticate(username="admin", password="my own") == user


def test_what_was_revoked_is_replaced_and_does_not_come_back(user):
    Token.objects.all().delete()
    AccessKey.objects.all().delete()
    working = ensure_first_user(FIRST)
    assert (user_for_token(FIRST.token), user_for_token(working.token)) == (None, user)
    key = AccessKey.objects.get()
    assert (key.access_key_id, key.secret) == (working.access_key_id, working.secret_access_key)
    assert key.access_key_id != FIRST.access_key_id
    assert key.secret != FIRST.secret_access_key
    assert ensure_first_user(working) == working


def test_a_deleted_user_stays_away_until_it_is_reset(user):
    make_user("admin", "ada")
    user.delete()
    held = ensure_first_user(FIRST)
    assert [model.objects.count() for model in (User, Token, AccessKey)] == [1, 0, 0]
    assert (held.has_user, held.password) == (False, "")

    again = users.reset_admin("admin", "a new password")
    working = ensure_first_user(held)
    assert (user_for_token(FIRST.token), user_for_token(working.token)) == (None, again)
    assert (working.has_user, AccessKey.objects.get().access_key_id) == (True, working.access_key_id)
    assert working.access_key_id != FIRST.access_key_id


def test_what_is_stored_is_not_a_token(user):
    assert FIRST.token not in str(Token.objects.values().get())
    assert user_for_token(Token.objects.get().digest) is None


@pytest.mark.parametrize("token", ["", "wrong", "\0", "\ud800", FIRST.token.upper()])
def test_other_tokens_are_nobody(user, token):
    assert user_for_token(token) is None


def test_an_inactive_user_has_no_token(user):
    User.objects.update(is_active=False)
    assert user_for_token(FIRST.token) is None


@pytest.mark.django_db(transaction=True)
def test_keys_are_announced_when_made_and_when_their_user_goes(settings):
    with psycopg.connect(settings.RINGSIDE_CONTROL_URL, autocommit=True) as listener:
        listener.execute(f"LISTEN {Topic.KEYS}")
        for change in (lambda: ensure_first_user(FIRST), User.objects.all().delete):
            change()
            assert FIRST.access_key_id in (note.payload for note in listener.notifies(timeout=30))
