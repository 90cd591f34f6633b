from typing import Any

from django.http import HttpRequest

from console.accounts.roles import Role, has_role


def abilities(request: HttpRequest) -> dict[str, Any]:
    """`can.operate` and `can.administer`. Templates call them on use, so other pages need no database."""
    return {
        "can": {
            "operate": lambda: has_role(request.user, Role.OPERATOR),
            "administer": lambda: has_role(request.user, Role.ADMIN),
        }
    }
