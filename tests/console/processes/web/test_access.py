import re

import pytest
from django.conf import settings
from django.db import OperationalError
from django.test import Client


@pytest.fixture
def user(django_user_model):
    return django_user_model.objects.create_user("ada", password="correct horse")


@pytest.mark.parametrize("path", ["/", "/nodes/", "/nodes/n1/", "/ranges/", "/ranges/0/", "/connect/"])
def test_a_visitor_is_sent_to_sign_in(client, db, path):
    response = client.get(path)
    assert (response.status_code, response.url) == (302, f"/sign-in/?next={path}")


@pytest.mark.parametrize("path", ["/healthz", "/static/css/tokens.css", "/static/uplot/uPlot.iife.js"])
def test_open_paths_need_no_database(client, path):
    response = client.get(path)
    assert response.status_code == 200
    assert response.content


def test_an_unchanged_static_file_is_not_sent_again(client):
    tag = client.get("/static/css/tokens.css")["ETag"]
    assert client.get("/static/css/tokens.css", headers={"If-None-Match": tag}).status_code == 304


def test_sign_in_leads_to_the_page_asked_for(client, user):
    response = client.post("/sign-in/", {"username": "ada", "password": "correct horse", "next": "/ranges/"})
    assert response.url == "/ranges/"
    assert client.get("/ranges/").status_code == 200
    assert set(client.cookies) == {
        f"ringside_{kind}_{settings.RINGSIDE_PORT}" for kind in ("session", "csrf")
    }


def test_a_wrong_password_signs_nobody_in(client, user):
    response = client.post("/sign-in/", {"username": "ada", "password": "wrong"})
    assert "correct username and password" in response.text
    assert client.get("/").status_code == 302


def test_sign_out_takes_a_post(client, user):
    client.force_login(user)
    assert client.get("/sign-out/").status_code == 405
    assert client.post("/sign-out/").url == "/sign-in/"
    assert client.get("/").status_code == 302


def test_a_form_without_its_token_is_refused(user):
    response = Client(enforce_csrf_checks=True).post(
        "/sign-in/", {"username": "ada", "password": "correct horse"}
    )
    assert response.status_code == 403
    assert "This form has expired" in response.text


def test_pages_forbid_inline_code(client):
    policy = client.get("/sign-in/")["Content-Security-Policy"]
    assert "script-src 'self';" in policy
    assert "unsafe" not in policy


def test_no_template_has_code_that_the_policy_would_block():
    inline = re.compile(r"<style|<script(?![^>]*\bsrc=)|\s(style|on[a-z]+)=[\"']")
    templates = list((settings.FRONTEND_DIR / "templates").rglob("*.html"))
    assert templates
    # A downloaded report is never served as a page, and carries a policy of its own.
    assert [path.name for path in templates if inline.search(path.read_text())] == ["report_file.html"]


def test_an_unknown_address_gets_a_page_or_json(client):
    assert "<h1>Not found</h1>" in client.get("/nowhere/").text
    assert client.get("/api/nowhere/").json()["detail"].startswith("Not found")


@pytest.mark.parametrize(
    ("error", "status", "title"),
    [(OperationalError, 503, "The control database is down"), (KeyError, 500, "Something went wrong")],
)
def test_a_failing_view_gets_a_page_that_leaks_nothing(user, monkeypatch, error, status, title):
    def fail(*_, **__):
        raise error("private detail")

    monkeypatch.setattr("console.cluster.web.views._render", fail)
    client = Client(raise_request_exception=False)
    client.force_login(user)
    response = client.get("/nodes/")
    assert response.status_code == status
    assert title in response.text
    assert "private detail" not in response.text
