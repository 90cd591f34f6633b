"""Rows that belong to a sandbox."""

from typing import ClassVar, Self, TypeVar

from django.db import models

from storeengine import regions, sandboxes

_Row = TypeVar("_Row", bound=models.Model)


def current_sandbox() -> int:
    return sandboxes.current()


class _InSandbox(models.Manager[_Row]):
    def get_queryset(self) -> models.QuerySet[_Row]:
        return super().get_queryset().filter(sandbox=sandboxes.current())


class Sandboxed(models.Model):
    """`objects` are those of the current sandbox. Only upkeep of the cluster should look `everywhere`."""

    # No foreign key: the default sandbox has no row, and what is being deleted outlives its sandbox.
    sandbox = models.BigIntegerField(default=current_sandbox, db_default=sandboxes.DEFAULT)

    objects: ClassVar[_InSandbox[Self]] = _InSandbox()
    everywhere: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True


class Disposable(Sandboxed):
    """It holds nothing on the nodes, so it is simply deleted with its sandbox."""

    class Meta:
        abstract = True


def current_region() -> str:
    return regions.current()


class _InRegion(_InSandbox[_Row]):
    def get_queryset(self) -> models.QuerySet[_Row]:
        return super().get_queryset().filter(region=regions.current())


class Regional(Sandboxed):
    """`objects` are those of the current Region too. What acts on a sandbox as a whole uses `in_sandbox`."""

    region = models.CharField(
        max_length=64, default=current_region, db_default=regions.HOME, help_text="Empty for the home Region."
    )

    objects: ClassVar[_InRegion[Self]] = _InRegion()
    in_sandbox: ClassVar[_InSandbox[Self]] = _InSandbox()

    class Meta:
        abstract = True


def subject(name: str = "") -> str:
    """For a notification about one name of the current Region, or about all in the current sandbox."""
    return f"{sandboxes.current()}/{regions.current()}/{name}"


def read_subject(text: str) -> tuple[int | None, str, str]:
    """The sandbox, the Region and the name. An empty subject is about every sandbox."""
    sandbox, region, name = text.split("/", 2) if text else ("", "", "")
    return int(sandbox) if sandbox else None, region, name
