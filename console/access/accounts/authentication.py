import copy
from typing import Any

from django.contrib.auth.models import User
from django.http import QueryDict
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from console.access.accounts.tokens import user_for_token


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None] | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        user = user_for_token(token.strip())
        if user is None:
            raise AuthenticationFailed("This token is not valid.")
        return user, None

    def authenticate_header(self, request: Request) -> str:
        return 'Bearer realm="Ringside"'


class PageAuthentication(SessionAuthentication):
    """A session, with its CSRF token in the header."""

    def enforce_csrf(self, request: Request) -> None:
        # Looking for the token in a form would parse the body before the role is checked.
        bodiless: Any = copy.copy(request._request)
        bodiless.POST = QueryDict()
        super().enforce_csrf(bodiless)
