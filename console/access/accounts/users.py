"""Making, changing and removing users. There is always an admin left."""

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import IntegrityError, transaction
from rest_framework.exceptions import NotFound

from console.access.accounts import attempts
from console.common.rest.edits import Values, refuse_stale
from console.common.roles import Role, flags_of, role_of
from storeengine.errors import ResourceInUseError

MAX_PASSWORD_LENGTH = 256

validate_username = RegexValidator(
    r"\A[A-Za-z0-9][A-Za-z0-9_.@+-]{0,149}\Z",
    "A username starts with a letter or digit, and has up to 150 letters, digits and _ . @ + -.",
)


def check_password(password: str, username: str) -> None:
    """Raises Django's ValidationError for a password that is too weak."""
    if len(password) > MAX_PASSWORD_LENGTH:
        raise ValidationError(f"A password has at most {MAX_PASSWORD_LENGTH} characters.")
    validate_password(password, User(username=username))


def find(username: str) -> User:
    if (user := User.objects.filter(username=username).first()) is None:
        raise NotFound(f"There is no user named {username}.")
    return user


def create(username: str, password: str, role: Role) -> User:
    taken = ResourceInUseError(f"There is already a user named {username}.")
    if User.objects.filter(username__iexact=username).exists():
        raise taken
    try:
        with transaction.atomic():
            return User.objects.create_user(username, password=password, **flags_of(role))
    except IntegrityError as error:
        raise taken from error


@transaction.atomic
def change(
    user: User, *, role: Role | None = None, password: str | None = None, seen: Values | None = None
) -> None:
    """A new password ends the user's sessions, as Django ties each to the password's hash."""
    if role not in (None, Role.ADMIN):
        _keep_an_admin_besides(user)
    if role and (stored := User.objects.select_for_update().filter(pk=user.pk).first()):
        refuse_stale(seen, {"role": role}, {"role": role_of(stored).value})
    fields = flags_of(role) if role else {}
    for name, value in fields.items():
        setattr(user, name, value)
    if password is not None:
        user.set_password(password)
        fields["password"] = user.password
        attempts.forgive(user.username)
    user.save(update_fields=list(fields))


@transaction.atomic
def remove(user: User) -> None:
    """The user's tokens and keys go too."""
    _keep_an_admin_besides(user)
    user.delete()


@transaction.atomic
def reset_admin(username: str, password: str) -> User:
    """Make `username` an active admin with this password, whether or not the user exists."""
    user, _ = User.objects.update_or_create(username=username, defaults={"is_active": True})
    change(user, role=Role.ADMIN, password=password)
    return user


def _keep_an_admin_besides(user: User) -> None:
    # Locked, or two admins could remove each other at the same moment.
    admins = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").select_for_update()
    if list(admins) == [user]:
        raise ResourceInUseError(f"{user.username} is the last admin. Make another user an admin first.")
