"""The three roles, and how a page or a REST route declares the one it needs and its audit actions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db.models import Model, TextChoices
from django.http import HttpRequest

_View = TypeVar("_View")
_READS = ("GET", "HEAD", "OPTIONS")
_USUAL_VERBS = {"update": "change", "partial_update": "change", "destroy": "delete"}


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


@dataclass(frozen=True, slots=True)
class Auditing:
    area: str
    model: type[Model] | None
    id_field: str
    verbs: Mapping[str, str | None]

    def action_of(self, handler: str) -> str | None:
        verb = self.verbs.get(handler, _USUAL_VERBS.get(handler, handler))
        return verb if verb is None or "." in verb else f"{self.area}.{verb}"


def audited(
    area: str, model: type[Model] | None = None, id_field: str = "pk", /, **verbs: str | None
) -> Callable[[_View], _View]:
    """Declare that a view's changes are recorded as `area.verb`, where the verb is the handler's name.

    A keyword gives a handler another verb, a whole action, or None if it changes nothing worth a record.
    If the view's targets are ids, name their `model`, so that an entry says what the row was.
    """

    def declare(view: _View) -> _View:
        view.auditing = Auditing(area, model, id_field, verbs)  # type: ignore[attr-defined]
        return view

    return declare


def requirement_of(view: Any) -> Requirement | None:
    return cast("Requirement | None", _declared(view, "requirement"))


def auditing_of(view: Any) -> Auditing | None:
    return cast("Auditing | None", _declared(view, "auditing"))


def _declared(view: Any, name: str) -> object:
    """What a routed view, or its class, declares. A subclass does other things, so it inherits nothing."""
    holder = getattr(view, "view_class", None) or getattr(view, "cls", view)
    return vars(view).get(name) or vars(holder).get(name)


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
        raise RoleError(f"This needs the {role} role. An admin can change yours under Access > Users.")
