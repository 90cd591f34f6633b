import math
import os
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from console.access.accounts.bootstrap import ensure_chosen_key
from console.access.accounts.chosen_key import chosen_key
from console.access.accounts.tokens import register_token
from console.cluster.catalog import region_changes
from console.cluster.control.disk_records import admit_nodes
from console.cluster.control.release import migrate_control
from console.cluster.models import Node, Range
from console.cluster.nodes import bootstrap, founders
from console.common import region_names
from console.common.jobs.locks import exclusively
from storeengine.errors import RequestError
from storeengine.nodes.errors import NodeError
from storeengine.ring.plans import RingError

_ADMIN = "admin"
# Tokens are hashed without a salt, which is safe only for long ones.
_SHORTEST = {"RINGSIDE_ADMIN_PASSWORD": 12, "RINGSIDE_ADMIN_TOKEN": 32}


class Command(BaseCommand):
    help = "Set up or upgrade a deployment: the control database, the ring and the first admin."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        key = chosen_key()
        # Every machine may run this as it starts.
        with exclusively("prepare", wait_s=math.inf):
            migrate_control(verbosity=0)
            self.stdout.write("The control database is up to date.")
            self._add_regions()
            admin = None if User.objects.exists() else _admin_secrets()
            if Range.objects.exists():
                self._upgrade_nodes()
            else:
                self._found_ring()
            if admin is not None:
                self._make_admin(*admin)
            # Without the setting the key stays, as only one of the machines may have it.
            if key is not None:
                ensure_chosen_key(key)

    def _add_regions(self) -> None:
        try:
            text = settings.RINGSIDE_REGIONS
            region_changes.ensure(region_names.parse(text) if text else [])
        except (ValueError, RequestError) as error:
            raise CommandError(f"RINGSIDE_REGIONS or RINGSIDE_REGION is refused. {error}") from error

    def _found_ring(self) -> None:
        try:
            nodes = founders.checked(os.environ.get("RINGSIDE_NODES", ""))
            bootstrap.found_ring(nodes, managed=False)
        except RingError as error:
            raise CommandError(str(error)) from error
        except NodeError as error:
            raise CommandError(f"The ring was not founded, as {error}") from error
        self.stdout.write(f"Founded a ring on {', '.join(f'{one.name} (zone {one.zone})' for one in nodes)}.")
        if len({node.zone for node in nodes}) < 3:
            self.stderr.write("With fewer than three zones, the ring does not outlast the loss of one.")

    def _upgrade_nodes(self) -> None:
        for outcome in founders.renew_urls(os.environ.get("RINGSIDE_NODES", "")):
            self.stdout.write(outcome)
        # A node that is down must not hold up the start of processes, so it is no reason to fail.
        try:
            left = bootstrap.upgrade_outside_nodes()
            admit_nodes()
        except RingError as error:
            raise CommandError(str(error)) from error
        for name, reason in left.items():
            self.stderr.write(f"{name} was not upgraded: {reason}. Run this again once it is back.")
        count = Node.objects.filter(managed=False).count()
        self.stdout.write(f"Nodes that are up to date: {count - len(left)} of {count}.")

    @transaction.atomic
    def _make_admin(self, password: str, token: str) -> None:
        if not (password or token):
            self.stderr.write(f"There is no user yet. Make one with `ringside resetadmin {_ADMIN}`.")
            return
        user = User.objects.create_superuser(_ADMIN, password=password or None)
        if token:
            register_token(user, token)
        self.stdout.write(f"Made the user {_ADMIN}.")


def _admin_secrets() -> list[str]:
    for name, length in _SHORTEST.items():
        if 0 < len(os.environ.get(name, "")) < length:
            raise CommandError(f"{name} must have at least {length} characters.")
    return [os.environ.get(name, "") for name in _SHORTEST]
