import io
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection

from console.access.accounts import tokens, users
from console.access.accounts.models import Token
from console.common.roles import role_of
from storeengine.errors import ResourceInUseError
from tests.support.accounts import PASSWORD, make_user, with_session, with_token

JSON = "application/json"
USERS, TOKENS, ME = "/api/v1/users/", "/api/v1/tokens/", "/api/v1/me/"
NEW = {"username": "grace@example.com", "password": "battery staple", "role": "operator"}


@pytest.fixture
def admin(db):
    return with_token(make_user("admin"))


@pytest.fixture
def ada(db):
    return make_user("viewer", "ada")


def test_a_new_user_can_sign_in(admin):
    assert admin.post(USERS, NEW, JSON).status_code == 201
    assert role_of(authenticate(username=NEW["username"], password=NEW["password"])) == "operator"
    shown = admin.get(f"{USERS}{NEW['username']}/").json()
    assert shown.keys() == {"username", "role", "enabled", "created_at", "signed_in_at"}
    assert shown in admin.get(USERS).json()["results"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("username", name) for name in ("", "a b", "..", "a/b", "a\0", "x" * 151)),
        *(("password", text) for text in ("short", "password1", NEW["username"], "x" * 257, "long\0enough")),
        ("role", "root"),
        ("is_superuser", True),
    ],
)
def test_a_bad_field_is_named(admin, field, value):
    response = admin.post(USERS, NEW | {field: value}, JSON)
    assert response.status_code == 400
    assert field in response.text
    assert User.objects.count() == 1


def test_a_name_is_taken_whatever_its_case(admin):
    assert admin.post(USERS, NEW | {"username": "Admin"}, JSON).status_code == 409


def test_a_new_role_applies_to_the_next_request(admin, ada):
    clients = with_token(ada), with_session(ada)
    for role, status in (("admin", 200), ("operator", 403)):
        assert admin.patch(f"{USERS}ada/", {"role": role}, JSON).json()["role"] == role
        assert [client.get(USERS).status_code for client in clients] == [status, status]


def test_a_deleted_user_is_out(admin, ada):
    clients = with_token(ada), with_session(ada)
    assert [admin.delete(f"{USERS}ada/").status_code for _ in range(2)] == [204, 404]
    assert admin.post(USERS, NEW | {"username": "ada", "password": PASSWORD}, JSON).status_code == 201
    assert [client.get(ME).status_code for client in clients] == [401, 401]


def test_the_last_admin_is_kept(admin, ada):
    for response in admin.delete(f"{USERS}admin/"), admin.patch(f"{USERS}admin/", {"role": "viewer"}, JSON):
        assert response.status_code == 409
        assert "last admin" in response.json()["detail"]
    admin.patch(f"{USERS}ada/", {"role": "admin"}, JSON)
    assert admin.delete(f"{USERS}admin/").status_code == 204


def test_two_admins_cannot_remove_each_other(transactional_db):
    together = threading.Barrier(2)

    def remove(user):
        connection.ensure_connection()
        together.wait(30)
        try:
            users.remove(user)
        except ResourceInUseError:
            return "kept"
        finally:
            connection.close()
        return "removed"

    with ThreadPoolExecutor(2) as pool:
        outcomes = pool.map(remove, [make_user("admin", "ada"), make_user("admin", "grace")])
    assert sorted(outcomes) == ["kept", "removed"]


def test_a_password_set_by_an_admin_ends_sessions_and_keeps_tokens(admin, ada):
    script, browser = with_token(ada), with_session(ada)
    assert admin.patch(f"{USERS}ada/", {"password": NEW["password"]}, JSON).status_code == 200
    assert [script.get(ME).status_code, browser.get(ME).status_code] == [200, 401]
    assert authenticate(username="ada", password=NEW["password"]) == ada


def test_changing_your_password_takes_the_old_one_and_ends_your_other_sessions(ada):
    here, elsewhere = with_session(ada), with_session(ada)
    change = {"current_password": PASSWORD, "password": NEW["password"]}
    assert "current_password" in here.post(f"{ME}password/", change | {"current_password": "x"}, JSON).json()
    assert elsewhere.get(ME).status_code == 200
    assert here.post(f"{ME}password/", change, JSON).status_code == 204
    assert [here.get(ME).status_code, elsewhere.get(ME).status_code] == [200, 401]


def test_a_token_is_shown_once_and_works_until_it_is_revoked(ada, client):
    browser = with_session(ada)
    issued = browser.post(TOKENS, {"name": "<b>nightly"}, JSON).json()
    bearer = {"Authorization": f"Bearer {issued['token']}"}
    assert client.get(ME, headers=bearer).json()["username"] == "ada"
    for text in browser.get(TOKENS).text, browser.get("/account/").text, str(Token.objects.values().get()):
        assert "nightly" in text
        assert issued["token"] not in text
    assert "<b>" not in browser.get("/account/").text
    assert browser.delete(f"{TOKENS}{issued['id']}/").status_code == 204
    assert client.get(ME, headers=bearer).status_code == 401


def test_only_an_admin_handles_the_tokens_of_others(admin):
    operator = with_session(make_user("operator"))
    assert operator.post(TOKENS, {"name": "mine now", "user": "admin"}, JSON).status_code == 403
    assert operator.get(TOKENS).json()["results"] == []
    assert operator.delete(f"{TOKENS}{Token.objects.get().pk}/").status_code == 404
    issued = admin.post(TOKENS, {"name": "CI", "user": "operator"}, JSON).json()
    assert [token["user"] for token in admin.get(TOKENS).json()["results"]] == ["admin", "operator"]
    assert admin.delete(f"{TOKENS}{issued['id']}/").status_code == 204


def test_tokens_are_bounded(admin, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_PER_USER", 1)
    assert "Revoke one first" in admin.post(TOKENS, {"name": "more"}, JSON).json()["detail"]


@pytest.mark.parametrize("username", ["ada", "newcomer"])
def test_resetadmin_makes_an_admin(ada, username):
    User.objects.update(is_active=False)
    call_command("resetadmin", username, "--token", stdout=(output := io.StringIO()))
    printed = dict(re.findall(r"(\w+): (\S+)", output.getvalue()))
    user = authenticate(username=username, password=printed["Password"])
    assert role_of(user) == "admin"
    assert tokens.user_for_token(printed["Token"]) == user


def test_resetadmin_reads_a_password_and_refuses_a_weak_one(db, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"short\n{PASSWORD}\n"))
    with pytest.raises(CommandError, match="too short"):
        call_command("resetadmin", "--password-stdin")
    call_command("resetadmin", "--password-stdin", stdout=(output := io.StringIO()))
    assert authenticate(username="admin", password=PASSWORD)
    assert PASSWORD not in output.getvalue()
