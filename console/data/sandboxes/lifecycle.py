"""Making and deleting sandboxes. Each is one transaction of the control database."""

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from console.access.accounts import keys, tokens
from console.access.accounts.models import AccessKey, Token
from console.cluster.catalog.backups.models import BackupEntry
from console.cluster.catalog.queues import entries as queues
from console.cluster.catalog.sandboxes.models import DEFAULT_IDLE_S, Sandbox
from console.cluster.catalog.tables import entries as tables
from console.common.client_variables import client_variables
from console.data.sandboxes import annexes, leftovers
from storeengine import regions, sandboxes
from storeengine.errors import LimitExceededError

MAX_SANDBOXES = 1000
MAX_COPIES = 128


@transaction.atomic
def create(
    owner: User, name: str, console_url: str, idle_s: int = DEFAULT_IDLE_S, parent: Sandbox | None = None
) -> tuple[Sandbox, dict[str, str]]:
    """An empty sandbox, and the variables that point clients at it. Its token cannot be had again."""
    if Sandbox.objects.count() >= MAX_SANDBOXES:
        raise LimitExceededError(f"There is a limit of {MAX_SANDBOXES} sandboxes. Delete one first.")
    if parent and annexes.locked(parent).copies.count() >= MAX_COPIES:
        raise LimitExceededError(f"A sandbox's token can make {MAX_COPIES} copies. Delete one first.")
    sandbox = Sandbox.objects.create(owner=owner, name=name, idle_s=idle_s, parent=parent)
    with sandboxes.entered(sandbox.pk):
        key, (_, token) = keys.issue(owner, str(sandbox)), tokens.issue(owner, str(sandbox))
    return sandbox, client_variables(
        api_url=settings.RINGSIDE_API_URL,
        url=console_url,
        region=settings.RINGSIDE_REGION,
        access_key_id=key.access_key_id,
        secret=key.secret,
        token=token,
    )


@transaction.atomic
def delete(sandbox: Sandbox) -> None:
    # The lock keeps a new copy from being missed.
    Sandbox.objects.select_for_update(no_key=True).filter(pk=sandbox.pk).first()
    for copy in sandbox.copies.all():
        delete(copy)
    clear(sandbox.pk)
    sandbox.delete()


@transaction.atomic
def clear(sandbox_id: int) -> None:
    """Its key and token stop working. The engine and the jobs then clear its rows, as after any deletion."""
    with sandboxes.entered(sandbox_id):
        for model in (AccessKey, Token):
            model.objects.all().delete()
        BackupEntry.in_sandbox.update(status=BackupEntry.Status.DELETED)
        for table in tables.in_sandbox(deleting=False):
            with regions.entered(table.region):
                tables.mark_deleting(table.name)
        for queue in queues.in_sandbox():
            with regions.entered(queue.region):
                queues.abandon(queue.name, keep_queue=False)
        leftovers.discard()
