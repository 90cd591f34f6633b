"""What templates ask in order to leave out what a role cannot use. The server's checks are elsewhere."""

from functools import lru_cache
from typing import Any

from django.http import HttpRequest
from django.urls import resolve

from console.common.roles import Role, has_role, role_needed


def abilities(request: HttpRequest) -> dict[str, Any]:
    """`can.operate` and `can.administer`. Templates call them on use, so other pages need no database."""
    return {
        "can": {
            "operate": lambda: has_role(request.user, Role.OPERATOR),
            "administer": lambda: has_role(request.user, Role.ADMIN),
        }
    }


def may_open(request: HttpRequest, path: str) -> bool:
    return has_role(request.user, _role_to_open(path))


@lru_cache(maxsize=256)
def _role_to_open(path: str) -> Role:
    return role_needed(resolve(path).func, "GET")
