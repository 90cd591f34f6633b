import copy
from typing import Any

from django.contrib.auth.models import User
from django.http import QueryDict
from drf_spectacular.authentication import SessionScheme
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from console.accounts.tokens import user_for_token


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


class _PageScheme(SessionScheme):  # type: ignore[no-untyped-call]
    target_class = "console.rest.authentication.PageAuthentication"


class _BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    """Defining the class is what registers it."""

    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {
            "type": "http",
            "scheme": "bearer",
            "description": "From `ringside env`, or the Account page.",
        }
