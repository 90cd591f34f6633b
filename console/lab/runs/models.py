from typing import ClassVar, Self

from django.apps import apps
from django.db import models
from django.utils import timezone


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    STOPPED = "stopped"


ENDED = (State.FINISHED, State.FAILED, State.STOPPED)


class BaseRun(models.Model):
    kind: ClassVar[str]
    """A word for the names of its scratch tables and of the owner of its faults."""
    takes_turns: ClassVar[bool] = True
    """One run's faults would spoil another's findings, so a second is refused. If false, they queue up."""
    stop_verb: ClassVar[str] = "Stopped"

    state = models.CharField(max_length=8, choices=State, default=State.QUEUED)
    error = models.TextField(blank=True)
    started_by = models.CharField(max_length=150, blank=True)
    stopped_by = models.CharField(max_length=150, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now, help_text="When its worker was last heard from.")
    ended_at = models.DateTimeField(null=True, help_text="Set once it has cleaned up.")

    class Meta:
        abstract = True
        ordering = ["-id"]

    @classmethod
    def unfinished(cls) -> models.QuerySet[Self]:
        return cls._default_manager.exclude(state__in=ENDED)

    def if_unfinished(self) -> models.QuerySet[Self]:
        return self.unfinished().filter(pk=self.pk)

    @property
    def is_over(self) -> bool:
        return self.state in ENDED

    @property
    def owner(self) -> str:
        """What its faults are owned by."""
        return f"{self.kind}:{self.pk}"

    @property
    def prefix(self) -> str:
        """How the names of its scratch tables and queues start. The time keeps a user's from matching."""
        return f"ringside-{self.kind}-{self.pk}-{self.created_at.microsecond:05x}-"

    @property
    def stop_message(self) -> str:
        return self.stopped_by and f"{self.stop_verb} by {self.stopped_by}."

    def note_ending(self) -> None:
        """Called once, in the transaction that is about to save it as ended."""


def unfinished_runs() -> list[BaseRun]:
    """Of every kind."""
    return [run for model in apps.get_models() if issubclass(model, BaseRun) for run in model.unfinished()]
