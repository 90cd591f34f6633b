import pytest
from django.conf import settings
from django.contrib.sessions.models import Session
from django.test import Client

from console.access.accounts import tokens, users
from console.operate.live.access import is_signed_in
from tests.support.accounts import PASSWORD, make_user, with_session

JSON = "application/json"
ME = "/api/v1/me/"


@pytest.fixture
def ada(db):
    return make_user("viewer", "ada")


def test_a_damaged_cookie_is_a_strangers(db):
    cookie = rf'{settings.SESSION_COOKIE_NAME}="\000{"x" * 31}"'
    stranger = Client(HTTP_COOKIE=cookie)
    assert [stranger.get(path).status_code for path in ("/account/", ME, "/sign-in/")] == [302, 401, 200]
    assert not is_signed_in({"cookie": cookie})


def test_use_does_not_prolong_a_session(ada, client):
    client.post("/sign-in/", {"username": "ada", "password": PASSWORD})
    assert is_signed_in({"cookie": f"{settings.SESSION_COOKIE_NAME}={client.session.session_key}"})
    end = Session.objects.get().expire_date
    assert (end - ada.date_joined).days == 14
    session = client.session
    session["_messages"] = "[]"  # What a form's confirmation does.
    session.save()
    assert Session.objects.get().expire_date == end


def test_a_token_that_sets_a_password_revives_no_session(ada):
    ended = with_session(ada)
    users.change(ada, password="battery staple")
    bearer = {"Authorization": f"Bearer {tokens.issue(ada, 'script')[1]}"}
    change = {"current_password": "battery staple", "password": PASSWORD}
    assert ended.post(f"{ME}password/", change, JSON, headers=bearer).status_code == 204
    assert ended.get(ME).status_code == 401


def test_a_session_that_sets_a_password_goes_on(ada):
    browser, change = with_session(ada), {"current_password": PASSWORD, "password": "battery staple"}
    assert browser.post(f"{ME}password/", change, JSON).status_code == 204
    assert browser.get(ME).status_code == 200
