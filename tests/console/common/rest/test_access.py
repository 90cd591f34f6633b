"""Who gets in, and what happens to a body before any view reads it."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from drf_spectacular.generators import SchemaGenerator

from console.access.accounts.tokens import register_token
from console.common.rest.parsers import MAX_BODY_BYTES, MAX_DEPTH
from tests.support.accounts import make_user

pytestmark = pytest.mark.django_db

JSON = "application/json"


@pytest.fixture
def user():
    user = make_user("operator")
    register_token(user, "good")
    return user


@pytest.fixture
def script(user):
    return Client(enforce_csrf_checks=True, headers={"Authorization": "Bearer good"})


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer bad", "Basic good", "good", "Bearer é"])
def test_a_stranger_gets_401_everywhere(user, client, authorization):
    paths = [re.sub("{.*?}", "123", path) for path in SchemaGenerator().get_schema(public=True)["paths"]]
    assert "/api/v1/tables/123/put/" in paths
    for path in [*paths, "/api/v1/schema/", "/api/v1/", "/api/v1/nodes", "/api/v1/nothing/"]:
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"):
            headers = {"Authorization": authorization, "Accept": "text/html"}
            response = client.generic(method, path, "{", JSON, headers=headers)
            assert response.status_code == 401, (method, path)
            assert response.json().keys() == {"detail", "code"}
            assert response["WWW-Authenticate"].startswith("Bearer")


def test_a_token_needs_no_csrf_token(script):
    assert script.put("/api/v1/demo/", {"running": False}, JSON).status_code == 200


def test_a_session_writes_only_with_its_csrf_token(user):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(user)
    token = str(browser.get("/reference/").context["csrf_token"])
    assert browser.get("/api/v1/demo/").status_code == 200
    assert browser.put("/api/v1/demo/", {"running": False}, JSON).status_code == 403
    response = browser.put("/api/v1/demo/", {"running": False}, JSON, headers={"X-CSRFToken": token})
    assert response.status_code == 200


def test_a_sessions_role_is_checked_before_its_body_is_read(user):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(user)
    headers = {"X-CSRFToken": str(browser.get("/reference/").context["csrf_token"])}
    assert "admin role" in browser.post("/api/v1/users/", "{", JSON, headers=headers).json()["detail"]
    assert "not JSON" in browser.post("/api/v1/faults/", "{", JSON, headers=headers).json()["detail"]
    assert "CSRF" in browser.post("/api/v1/faults/heal/").json()["detail"]
    upload = {"file": SimpleUploadedFile("empty.json", b"")}
    reply = browser.post("/api/v1/designs/import/", upload, headers=headers).json()
    assert "empty" in reply["detail"]


def test_the_reference_needs_sign_in(client):
    assert client.get("/reference/")["Location"].startswith("/sign-in/")


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_an_unknown_path_is_404(script, method):
    response = script.generic(method, "/api/v1/faults")
    assert response.status_code == 404
    assert "slash" in response.json()["detail"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        pytest.param(b"{", 400, "not JSON", id="cut short"),
        pytest.param(b'{"a": "\xff"}', 400, "not JSON", id="not UTF-8"),
        pytest.param(b'{"a": "\\ud800"}', 400, "not JSON", id="surrogate"),
        pytest.param(b'{"a": NaN}', 400, "not JSON", id="NaN"),
        pytest.param(b"[]", 400, "object", id="list"),
        pytest.param(b"null", 400, "object", id="null"),
        pytest.param(b'{"kind":' + b"[" * MAX_DEPTH + b"]" * MAX_DEPTH + b"}", 400, "nested", id="deep"),
        pytest.param(b'{"kind":' + b"[" * 100_000 + b"]" * 100_000 + b"}", 400, "body", id="very deep"),
        pytest.param(b" " * (MAX_BODY_BYTES + 1), 413, "larger", id="huge"),
    ],
)
def test_a_bad_body_is_refused(script, body, status, cause):
    response = script.generic("POST", "/api/v1/faults/", body, JSON)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_a_form_is_not_json(script):
    assert script.post("/api/v1/faults/", {"kind": "crash"}).status_code == 415
