"""The limit on guessing passwords. It is kept in the control database, so all web processes share it."""

import hashlib
import ipaddress
import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import Q
from django.http import HttpRequest
from django.utils import timezone

from console.access.accounts.models import SignInAttempt
from console.common.client_addresses import client_address

WINDOW = timedelta(minutes=5)
PER_USER_AT_ADDRESS = 10
PER_ADDRESS = 50
# Far above what one address may use, so that one stranger cannot lock a user out.
PER_USER = 100


class TooManyAttemptsError(Exception):
    def __init__(self, wait_s: int) -> None:
        minutes = math.ceil(wait_s / 60)
        super().__init__(f"Too many wrong passwords. Try again in {minutes} minute{'s' * (minutes != 1)}.")
        self.wait_s = wait_s


@contextmanager
def attempt(request: HttpRequest, username: str) -> Iterator[None]:
    """Wrap a password check that raises when it fails. Past a limit, the check is not run."""
    who, where = _digest(username), _network(client_address(request))
    # Written before counting, so that guesses sent at the same moment see each other.
    this = SignInAttempt.objects.create(username_digest=who, address=where)
    user, address = Q(username_digest=who), Q(address=where)
    limits = (user & address, PER_USER_AT_ADDRESS), (address, PER_ADDRESS), (user, PER_USER)
    others = SignInAttempt.objects.filter(at__gt=this.at - WINDOW).exclude(pk=this.pk).order_by("-at")
    if blocking := [one.at for scope, limit in limits for one in others.filter(scope)[limit - 1 : limit]]:
        this.delete()
        raise TooManyAttemptsError(math.ceil((max(blocking) + WINDOW - this.at).total_seconds()))
    yield
    SignInAttempt.objects.filter(user & address).delete()


def forgive(username: str) -> None:
    SignInAttempt.objects.filter(username_digest=_digest(username)).delete()


def forget_old() -> None:
    SignInAttempt.objects.filter(at__lte=timezone.now() - WINDOW).delete()


def _digest(username: str) -> str:
    return hashlib.sha256(username.encode(errors="surrogatepass")).hexdigest()


def _network(address: str) -> str:
    """One IPv6 client commonly holds a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
