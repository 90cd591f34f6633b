"""The launcher's user, and the token and key that `ringside env` prints."""

from dataclasses import replace

from django.contrib.auth.models import User
from django.db import transaction

from console.access.accounts.chosen_key import SETTING, ChosenKey
from console.access.accounts.credentials import Credentials
from console.access.accounts.hashers import Hasher
from console.access.accounts.models import AccessKey
from console.access.accounts.tokens import register_token, user_for_token
from console.common.launching.errors import LaunchError
from storeengine import sandboxes


@transaction.atomic
def ensure_first_user(held: Credentials) -> Credentials:
    """Those `held`, with new ones in place of any that were revoked.

    A changed password or role stays as it is. A user who was deleted stays away, and gets no new ones.
    """
    # The last admin cannot be removed, so only a new cluster has no users.
    is_new = not User.objects.exists()
    fresh = held if is_new and held.password else Credentials.draw()
    if is_new:
        held = replace(held, password=fresh.password)
        password = Hasher().encode_drawn(held.password)
        User.objects.create(username=held.username, password=password, is_staff=True, is_superuser=True)
    user = User.objects.filter(username=held.username, is_active=True).first()
    if user is None:
        return replace(held, password="", has_user=False)
    held = replace(held, has_user=True)
    if user_for_token(held.token) is None:
        held = replace(held, token=fresh.token)
        register_token(user, held.token)
    if not AccessKey.objects.filter(access_key_id=held.access_key_id, enabled=True).exists():
        held = replace(held, access_key_id=fresh.access_key_id, secret_access_key=fresh.secret_access_key)
        AccessKey.objects.create(user=user, access_key_id=held.access_key_id, secret=held.secret_access_key)
    return held


@transaction.atomic
def ensure_chosen_key(chosen: ChosenKey | None) -> None:
    """Give it to the first admin, and revoke whichever was chosen before."""
    earlier = AccessKey.objects.filter(is_chosen=True)
    if chosen is None:
        earlier.delete()
        return
    earlier.exclude(access_key_id=chosen.access_key_id, secret=chosen.secret, enabled=True).delete()
    if held := AccessKey.everywhere.filter(access_key_id=chosen.access_key_id).first():
        if (held.secret, held.enabled, held.sandbox) != (chosen.secret, True, sandboxes.DEFAULT):
            raise LaunchError(f"The ID in {SETTING} is that of another key. Revoke it, or choose another ID.")
        return
    admin = User.objects.filter(is_superuser=True, is_active=True).order_by("id").first()
    if admin is None:
        raise LaunchError(f"{SETTING} needs an admin to own the key. Make one with `ringside resetadmin`.")
    AccessKey.objects.create(
        user=admin, name=SETTING, is_chosen=True, access_key_id=chosen.access_key_id, secret=chosen.secret
    )
