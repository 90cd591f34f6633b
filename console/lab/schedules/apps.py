from importlib import import_module

from django.apps import AppConfig


class SchedulesConfig(AppConfig):
    name = "console.lab.schedules"

    def ready(self) -> None:
        import_module("console.lab.schedules.following")
