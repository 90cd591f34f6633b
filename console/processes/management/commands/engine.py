from typing import Any

import uvloop
from django.core.management.base import BaseCommand

from console.cluster.control import startup
from console.cluster.control.release import UnfitControlError
from console.processes.engine import Engine


class Command(BaseCommand):
    help = "Run the engine loop: failure detection, failover and catch-up. `ringside up` starts one."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        startup.require_secret_key()
        try:
            uvloop.run(Engine().run())
        except UnfitControlError as error:
            startup.refuse(str(error))
