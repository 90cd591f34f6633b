"""The limit on wrong passwords. Addresses here are only labels on requests to Django's test client."""

import pytest
from django.db.models import F
from django.test import Client

from console.access.accounts import attempts, users
from console.access.accounts.models import SignInAttempt
from console.access.accounts.tasks import clear_expired_sessions
from tests.support.accounts import PASSWORD, make_user, with_token

IN, WRONG, LIMITED = 302, 200, 429


@pytest.fixture(autouse=True)
def ada(db, monkeypatch):
    monkeypatch.setattr(attempts, "PER_USER_AT_ADDRESS", 2)
    monkeypatch.setattr(attempts, "PER_ADDRESS", 4)
    monkeypatch.setattr(attempts, "PER_USER", 5)
    return make_user("viewer", "ada")


def submit(password="wrong", *, username="ada", address="192.0.2.1", forwarded=None):
    headers = {"X-Forwarded-For": forwarded} if forwarded else {}
    form = {"username": username, "password": password}
    return Client(REMOTE_ADDR=address).post("/sign-in/", form, headers=headers)


def status(*arguments, **options):
    return submit(*arguments, **options).status_code


def test_past_the_limit_even_the_right_password_waits_for_the_window():
    assert [status(), status()] == [WRONG, WRONG]
    refusal = submit(PASSWORD)
    assert refusal.status_code == LIMITED
    assert "Too many wrong passwords" in refusal.text
    assert 0 < int(refusal["Retry-After"]) <= attempts.WINDOW.total_seconds()
    assert SignInAttempt.objects.update(at=F("at") - attempts.WINDOW) == 2
    assert status(PASSWORD) == IN


def test_one_address_cannot_lock_a_user_out():
    assert [status() for _ in range(8)].count(WRONG) == 2
    assert status(PASSWORD, address="192.0.2.2") == IN


def test_an_address_cannot_try_many_users():
    assert [status(username=f"user{n}") for n in range(5)] == [WRONG] * 4 + [LIMITED]


def test_many_addresses_cannot_try_one_user():
    assert [status(address=f"192.0.2.{n}") for n in range(6)] == [WRONG] * 5 + [LIMITED]


def test_an_ipv6_network_is_one_address():
    assert [status(address=f"2001:db8::{n}") for n in range(3)] == [WRONG, WRONG, LIMITED]


def test_only_a_success_starts_the_count_again():
    assert [status(), status(PASSWORD), status()] == [WRONG, IN, WRONG]
    assert [status(""), status(), status()] == [WRONG, WRONG, LIMITED]


def test_without_a_proxy_the_forwarded_address_is_ignored():
    assert [status(forwarded=f"198.51.100.{n}") for n in range(3)] == [WRONG, WRONG, LIMITED]


def test_behind_a_proxy_only_its_own_entry_counts(settings):
    settings.RINGSIDE_PROXIES = 1
    assert [status(forwarded=f"203.0.113.{n}, 198.51.100.1") for n in range(3)] == [WRONG, WRONG, LIMITED]
    assert status(PASSWORD, forwarded="198.51.100.2") == IN


def test_a_new_password_lifts_the_limit(ada):
    assert [status() for _ in range(3)][-1] == LIMITED
    users.change(ada, password="battery staple")
    assert status("battery staple") == IN


def test_a_token_cannot_be_used_to_guess_its_users_password(ada):
    script, body = with_token(ada), {"current_password": "wrong", "password": "battery staple"}
    replies = [script.post("/api/v1/me/password/", body, "application/json") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [400, 400, 429]


def test_attempts_keep_nothing_that_was_typed_and_are_cleared():
    status(username="a password by mistake")
    assert "mistake" not in str(SignInAttempt.objects.values().get())
    SignInAttempt.objects.update(at=F("at") - attempts.WINDOW)
    clear_expired_sessions()
    assert not SignInAttempt.objects.exists()
