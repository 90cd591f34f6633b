"""Making and finding users' AWS keys."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from console.access.accounts.credentials import SANDBOX_PREFIX, Credentials
from console.access.accounts.enabling import require_enabled
from console.access.accounts.models import AccessKey
from console.common.roles import Role, has_role, role_of
from storeengine import sandboxes
from storeengine.errors import LimitExceededError
from storeengine.wire.keys import Access

MAX_PER_USER = 100
MAX_TABLES = 100

_CEILINGS = {Role.VIEWER: Access.READ, Role.OPERATOR: Access.WRITE, Role.ADMIN: Access.MANAGE}


def issue(user: User, name: str, *, read_only: bool = False, tables: list[str] | None = None) -> AccessKey:
    require_enabled(user)
    if user.access_keys.count() >= MAX_PER_USER:
        raise LimitExceededError(f"A user may have {MAX_PER_USER} keys. Revoke one first.")
    drawn = Credentials.draw()
    prefix = "" if sandboxes.current() == sandboxes.DEFAULT else SANDBOX_PREFIX
    return AccessKey.objects.create(
        user=user,
        name=name,
        access_key_id=prefix + drawn.access_key_id[len(prefix) :],
        secret=drawn.secret_access_key,
        read_only=read_only,
        tables=None if tables is None else sorted(set(tables)),
    )


def managed_by(user: User) -> QuerySet[AccessKey]:
    """One's own keys, and for an admin everyone's."""
    keys = AccessKey.objects.select_related("user")
    return keys if has_role(user, Role.ADMIN) else keys.filter(user=user)


def access_of(key: AccessKey) -> Access:
    """A key may do no more than its owner may in the console, or with a token in a sandbox of their own."""
    role = role_of(key.user)
    if (
        role is Role.OPERATOR
        and key.sandbox
        and any(one.pk == key.sandbox for one in key.user.sandboxes.all())
    ):
        role = Role.ADMIN
    return Access.READ if key.read_only else _CEILINGS[role]
