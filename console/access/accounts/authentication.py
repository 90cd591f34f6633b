import copy
from typing import Any

from django.contrib.auth.models import User
from django.http import QueryDict
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from console.access.accounts import tokens
from console.access.accounts.models import Token
from storeengine import sandboxes


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if (found := tokens.find(token.strip())) is None:
            raise AuthenticationFailed("This token is not valid.")
        sandboxes.enter(found.sandbox)
        return found.user, found

    def authenticate_header(self, request: Request) -> str:
        return 'Bearer realm="Ringside"'


class PageAuthentication(SessionAuthentication):
    """A session, with its CSRF token in the header."""

    def enforce_csrf(self, request: Request) -> None:
        # Looking for the token in a form would parse the body before the role is checked.
        bodiless: Any = copy.copy(request._request)
        bodiless.POST = QueryDict()
        super().enforce_csrf(bodiless)
