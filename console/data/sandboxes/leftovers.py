"""The rows of the control database that simply go with their sandbox."""

from django.apps import apps

from console.cluster.models import Event, Fault
from console.common.notifications import Topic, notify
from console.common.sandboxed import Disposable
from storeengine import sandboxes


def disposable_models() -> list[type[Disposable]]:
    return [model for model in apps.get_models() if issubclass(model, Disposable)]


def discard() -> None:
    """Those of the current sandbox."""
    for model in disposable_models():
        model.everywhere.filter(sandbox=sandboxes.current()).delete()
    Event.objects.filter(sandbox=sandboxes.current()).delete()
    if Fault.objects.filter(sandbox=sandboxes.current()).delete()[0]:
        notify(Topic.FAULTS)
