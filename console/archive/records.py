"""The control database's records into an archive and out of it."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.core import serializers
from django.core.management.color import no_style
from django.db import connection

from console.access.accounts.enabling import Accounts
from console.archive import former_scaling
from console.archive.errors import ArchiveError, DamagedError
from console.archive.parts import Records
from console.archive.registry import FORMER_LABELS, RECORDS, Kind
from console.cluster.catalog.tables.models import CatalogEntry
from console.common.roles import role_of
from console.data.triggers.models import Trigger
from console.lab.demo.models import Demo
from console.lab.schedules.models import Firing, Schedule

_PART_BYTES = 1 << 20
# A drill's history may be megabytes long.
_ROWS_AT_ONCE = 20


class Record(msgspec.Struct):
    pk: Any
    fields: dict[str, Any]


def contents() -> Iterator[Records]:
    for kind in RECORDS.values():
        batch: list[bytes] = []
        size = 0
        for record in _encoded(kind):
            batch.append(record)
            size += len(record)
            if size >= _PART_BYTES:
                yield _part(kind, batch)
                batch, size = [], 0
        if batch:
            yield _part(kind, batch)


def decode(part: Records) -> list[Record]:
    """A field that a record lacks takes its default, which is how an older archive is read."""
    try:
        records = msgspec.json.decode(part.json, type=list[Record])
    except msgspec.DecodeError as error:
        raise DamagedError(f"the records of {part.model} cannot be read ({error})") from error
    if part.model == former_scaling.LABEL:
        return records
    for record in records:
        _upgrade(part.model, record.fields)
    if unknown := {name for one in records for name in one.fields} - _field_names(_kind_of(part)):
        raise _from_newer(f"{part.model}.{min(unknown)}")
    return records


class Loader:
    """Use it inside one transaction. `new_ids` are those of the restored tables, by their old ones."""

    def __init__(self, new_ids: Mapping[int, int]) -> None:
        self.notes: list[str] = []
        self._new_ids = new_ids
        self._strangers: set[str] = set()

    def load(self, part: Records) -> None:
        if part.model == former_scaling.LABEL:
            for record in decode(part):
                former_scaling.load(record.fields, self._new_ids)
            return
        kind = _kind_of(part)
        for record in decode(part):
            if not self._adapt(kind, record):
                continue
            document = {"model": kind.label, "pk": record.pk, "fields": record.fields}
            # This save is raw, so times that are set automatically stay as they were.
            for restored in serializers.deserialize("python", [document]):
                restored.save()

    def finish(self) -> None:
        models = [kind.model for kind in RECORDS.values() if not kind.identity]
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)
        # Its traffic would change the shop before anybody had looked at it.
        Demo.objects.update(running=False)
        self._pause_schedules()
        if Trigger.in_sandbox.exists():
            self.notes.append("The triggers are paused. Resume them under Queues > Triggers.")
        if Accounts.disabled():
            self.notes.append(
                "The archive's users, tokens and keys are disabled, as any may have been revoked since. "
                "Enable those that are wanted with `ringside enable`, or under Access > Users."
            )

    def _pause_schedules(self) -> None:
        """An overdue one would break the new cluster at once, and a trial restore must call no webhook."""
        waiting = Firing.objects.filter(delivery=Firing.Delivery.PENDING)
        waiting.update(delivery=Firing.Delivery.NONE, delivery_outcome="Not called from a restored cluster.")
        if paused := Schedule.objects.filter(enabled=True).update(enabled=False, next_at=None):
            self.notes.append(f"Paused {paused} of the schedules. Resume them under Drills > Schedules.")

    def _adapt(self, kind: Kind, record: Record) -> bool:
        """Fit a record to this cluster. Returns whether it is wanted here."""
        fields = record.fields
        if kind.switch:
            fields[kind.switch] = False
        if kind.identity:
            record.pk = None
            if present := kind.rows.filter(**{kind.identity: fields[kind.identity]}).first():
                if isinstance(present, User):
                    self._keep_user(present, User(**fields))
                return False
        for field in kind.model._meta.concrete_fields:
            if (
                field.related_model is User
                and fields[field.name]
                and fields[field.name][0] in self._strangers
            ):
                if not field.null:
                    return False
                fields[field.name] = None
            if field.related_model is CatalogEntry:
                table_id = self._new_ids.get(record.pk if field.primary_key else fields[field.name])
                if table_id is None:
                    return False
                fields[field.name] = table_id
                # It does not keep its id, which a record of a sandbox's table may have.
                record.pk = table_id if field.primary_key else None
        return True

    def _keep_user(self, present: User, archived: User) -> None:
        """Whoever restores must not be locked out, and an old token must not gain rights."""
        note = f"The user {present.username} was here already, and keeps this cluster's password."
        if role_of(present) != role_of(archived):
            self._strangers.add(present.username)
            note += " The role differs, so that user's tokens and keys in the archive were left out."
        self.notes.append(note)


def _kind_of(part: Records) -> Kind:
    if kind := RECORDS.get(FORMER_LABELS.get(part.model, part.model)):
        return kind
    raise _from_newer(part.model)


def _upgrade(label: str, fields: dict[str, Any]) -> None:
    """Does to an older archive's record what the migrations do to a row."""
    if label == "drills.run" and "aborted_by" in fields:
        fields["stopped_by"] = fields.pop("aborted_by")
    if label == "costs.verification" and fields.get("state") == "done":
        fields["state"] = "finished"


def _encoded(kind: Kind) -> Iterator[bytes]:
    names = _field_names(kind)
    for row in kind.rows.filter(kind.wanted).order_by("pk").iterator(_ROWS_AT_ONCE):
        # Users are named, as their primary keys change.
        found: Any = serializers.serialize("python", [row], fields=names, use_natural_foreign_keys=True)
        # Django's own JSON would round times to milliseconds.
        yield msgspec.json.encode(Record(found[0]["pk"], found[0]["fields"]))


def _part(kind: Kind, batch: list[bytes]) -> Records:
    return Records(kind.label, b"[%b]" % b",".join(batch))


def _field_names(kind: Kind) -> set[str]:
    return {field.name for field in kind.model._meta.concrete_fields}


def _from_newer(name: str) -> ArchiveError:
    return ArchiveError(f"The archive holds {name}, which this Ringside does not know. Upgrade Ringside.")
