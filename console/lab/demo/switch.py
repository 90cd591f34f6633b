"""Turns the demo traffic on and off."""

from typing import TypedDict

from django.db import transaction

from console.common.notifications import Topic, notify
from console.lab.demo.models import TABLE_NAME, Demo
from console.lab.demo.tasks import run_traffic


class State(TypedDict):
    installed: bool
    running: bool
    table: str


def state() -> State:
    """`installed` is true while the demo's own table exists. Without it nothing is `running`."""
    demo = Demo.with_table().filter(filled=True).first()
    return {"installed": demo is not None, "running": demo is not None and demo.running, "table": TABLE_NAME}


def set_running(on: bool) -> None:
    Demo.objects.update(running=on)
    notify(Topic.DEMO)
    if on:
        transaction.on_commit(run_traffic.send)
