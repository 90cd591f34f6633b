"""A schedule names its drill. So it follows a drill that is renamed, and keeps one from being deleted."""

from typing import Any

from django.db.models.signals import pre_delete, pre_save
from django.dispatch import receiver

from console.lab.drills.models import Drill
from console.lab.schedules.models import Schedule
from storeengine.errors import ResourceInUseError


@receiver(pre_save, sender=Drill)
def follow_rename(instance: Drill, raw: bool, **_: Any) -> None:
    before = None if raw else Drill.objects.filter(pk=instance.pk).exclude(name=instance.name).first()
    if before:
        Schedule.objects.filter(drill=before.name).update(drill=instance.name)


@receiver(pre_delete, sender=Drill)
def refuse_deletion(instance: Drill, **_: Any) -> None:
    if schedules := [f"schedule {one.pk}" for one in Schedule.objects.filter(drill=instance.name)]:
        them = "it" if len(schedules) == 1 else "them"
        raise ResourceInUseError(
            f"{instance} is run by {' and '.join(schedules)}. "
            f"Delete {them}, or give {them} another drill, first."
        )
