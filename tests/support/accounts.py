"""A user of each role, in the test database or on a real cluster."""

import re
import secrets
from contextlib import contextmanager
from typing import NamedTuple

import requests
from django.test import Client

from console.access.accounts import tokens, users
from console.common.roles import Role

ROLES = ("viewer", "operator", "admin")
PASSWORD = "correct horse"


def make_user(role, name=None):
    return users.create(name or role, PASSWORD, Role(role))


def with_token(user):
    return Client(headers={"Authorization": f"Bearer {tokens.issue(user, 'test')[1]}"})


def with_session(user):
    client = Client()
    client.force_login(user)
    return client


class Browser(requests.Session):
    """Keeps cookies and sends the CSRF token, as a page does. It follows no redirect."""

    def __init__(self, url):
        super().__init__()
        self.url = url
        self.trust_env = False

    def request(self, method, path, **options):
        return super().request(
            method, self.url + path, **options | {"allow_redirects": False, "timeout": 120}
        )

    def take_csrf_token(self):
        page = self.get("/sign-in/").text
        self.headers["X-CSRFToken"] = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1]

    def sign_in(self, username, password=PASSWORD):
        self.take_csrf_token()
        status = self.post("/sign-in/", {"username": username, "password": password}).status_code
        self.take_csrf_token()
        return status


class Person(NamedTuple):
    username: str
    token: str


@contextmanager
def person_on(cluster, role):
    username = f"{role}-{secrets.token_hex(3)}"
    status, reply = cluster.rest("POST", "users/", {"username": username, "password": PASSWORD, "role": role})
    assert status == 201, reply
    try:
        _, issued = cluster.rest("POST", "tokens/", {"name": "test", "user": username})
        yield Person(username, issued["token"])
    finally:
        cluster.rest("DELETE", f"users/{username}/")
