"""The three roles, and how a page or a REST route declares the one it needs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import TextChoices
from django.http import HttpRequest

_View = TypeVar("_View")
_READS = ("GET", "HEAD", "OPTIONS")


class Role(TextChoices):
    """Each may do all that the ones before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"

    def covers(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)


def role_of(user: User) -> Role:
    """Django's own two flags hold the role, so it takes no query, and `createsuperuser` makes an admin."""
    if user.is_superuser:
        return Role.ADMIN
    return Role.OPERATOR if user.is_staff else Role.VIEWER


def flags_of(role: Role) -> dict[str, Any]:
    """The fields of a user who has `role`."""
    return {"is_superuser": role is Role.ADMIN, "is_staff": role is not Role.VIEWER}


def has_role(user: User | AnonymousUser, role: Role) -> bool:
    return isinstance(user, User) and user.is_active and role_of(user).covers(role)


@dataclass(frozen=True, slots=True)
class Requirement:
    read: Role
    change: Role
    actions: Mapping[str, Role]

    def role_for(self, method: str | None, action: str | None = None) -> Role:
        return self.actions.get(action or "", self.read if method in _READS else self.change)


def requires(read: Role, /, *, change: Role = Role.ADMIN, **actions: Role) -> Callable[[_View], _View]:
    """Declare the least role for a view function or class: `read` for GET, `change` for other methods.

    Further keywords name the actions of a REST endpoint that differ, such as a POST that only reads.
    """

    def declare(view: _View) -> _View:
        view.requirement = Requirement(read, change, actions)  # type: ignore[attr-defined]
        return view

    return declare


def requirement_of(view: Any) -> Requirement | None:
    """What a routed view, or its class, declares. A subclass does other things, so it inherits nothing."""
    for holder in (view, getattr(view, "view_class", None), getattr(view, "cls", None)):
        if declared := getattr(holder, "__dict__", {}).get("requirement"):
            return declared  # type: ignore[no-any-return]
    return None


def role_needed(view: Any, method: str | None, action: str | None = None) -> Role:
    """A view that declares nothing is closed to all but admins."""
    requirement = requirement_of(view)
    return requirement.role_for(method, action) if requirement else Role.ADMIN


class RoleError(PermissionDenied):
    """Its message is for the user."""


def demand(request: HttpRequest, role: Role) -> None:
    """Refuse a user who lacks `role`. The role stays on the request, as `role_needed`, for the audit."""
    request.role_needed = role  # type: ignore[attr-defined]
    if not has_role(request.user, role):
        raise RoleError(f"This needs the {role} role. An admin can change yours on the Users page.")
