"""The forms of the Settings tab. Each sends only what its user changed."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from django import forms

from console.cluster import runtime
from console.common.rest.edits import Values
from console.data.tables.edit_form import EditForm
from console.data.tables.forms import BILLING_NAMES, STREAM_CHOICES, name_input
from console.data.tables.index_drafts import throughput
from console.data.tables.number_fields import WholeNumberField
from console.data.tables.presentation import CLASS_NAMES, billing_mode_of, class_of, stream_view_of
from console.data.tables.replication_fields import ReplicationFields
from storeengine.items.schema import MAX_RECOVERY_DAYS, THROTTLING_TAG, TableDefinition
from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.dispatch import OPERATIONS
from storeengine.operations.tables import switches

_NO_CAP = -1
_UNITS = {"read": "ReadCapacityUnits", "write": "WriteCapacityUnits"}
_CAPS = {"max_read": "MaxReadRequestUnits", "max_write": "MaxWriteRequestUnits"}
_UNIT_LABELS = {
    "read": "Read units",
    "write": "Write units",
    "max_read": "Max read units",
    "max_write": "Max write units",
}


class SettingsForm(EditForm):
    saved: ClassVar[str]

    def __init__(self, table: TableDefinition, description: Document, **options: Any) -> None:
        super().__init__(**options)
        self.table = table
        self.description = description
        self.initial = self.current()

    def current(self) -> dict[str, Any]:
        return {}

    def save(self) -> None:
        """Raises RequestError if the engine refuses."""
        raise NotImplementedError

    def call(self, operation: str, **request: Any) -> None:
        names = {"TableName": self.table.name, "ResourceArn": self.description["TableArn"]}
        self.serve(OPERATIONS[operation], names | request)

    def serve(self, change: Callable[..., Awaitable[object]], *arguments: Any) -> None:
        """Raises TableChangedError if the table is no longer the one that this form was checked against."""

        async def guarded(context: Context) -> None:
            context.expected = self.table
            await change(context, *arguments)

        runtime.run(lambda cluster: cluster.operations.serve(guarded))


@dataclass(frozen=True, slots=True)
class _Holder:
    """Something with a capacity of its own: a global index, or without a name the table."""

    index_name: str
    description: Document

    def field(self, part: str) -> str:
        return f"{part}-{self.index_name}"


class CapacityForm(SettingsForm):
    saved = "Saved the capacity."
    premises = ["billing_mode"]

    billing_mode = forms.ChoiceField(choices=BILLING_NAMES.items(), widget=forms.RadioSelect)

    def __init__(self, table: TableDefinition, description: Document, **options: Any) -> None:
        indexes = description.get("GlobalSecondaryIndexes", [])
        self._holders = [
            _Holder("", description),
            *(_Holder(index["IndexName"], index) for index in indexes if index["IndexStatus"] != "DELETING"),
        ]
        super().__init__(table, description, **options)
        for holder in self._holders:
            for part, label in _UNIT_LABELS.items():
                words = f"{label} of {holder.index_name or 'the table'}"
                attributes = {"aria-label": words, "placeholder": part in _CAPS and "No cap"}
                self.fields[holder.field(part)] = WholeNumberField(
                    attributes, label=words, required=False, min_value=1
                )

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "index_name": holder.index_name,
                "units": [self[holder.field(part)] for part in _UNITS],
                "caps": [self[holder.field(part)] for part in _CAPS],
            }
            for holder in self._holders
        ]

    def current(self) -> dict[str, Any]:
        current: dict[str, Any] = {"billing_mode": billing_mode_of(self.description)}
        for holder in self._holders:
            for member, parts in (("ProvisionedThroughput", _UNITS), ("OnDemandThroughput", _CAPS)):
                for part, name in parts.items():
                    if (units := holder.description.get(member, {}).get(name, 0)) > 0:
                        current[holder.field(part)] = units
        return current

    def check(self) -> None:
        for name, value in self.seen().items():
            if name not in self.fields and self.data.get(self.add_prefix(name), "") not in ("", str(value)):
                self.add_error(
                    None, f"Nothing was saved. The index {name.partition('-')[2]} has been deleted."
                )
                break
        is_provisioned = self.outcome["billing_mode"] == "PROVISIONED"
        for holder in self._holders:
            # The other mode's fields are hidden, so they must not stand in the way.
            for part in _CAPS if is_provisioned else _UNITS:
                self.errors.pop(holder.field(part), None)
            for field in map(holder.field, _UNITS):
                if is_provisioned and field not in self.errors and self.outcome[field] is None:
                    self.add_error(field, "Needs at least 1.")

    def save(self) -> None:
        request, *indexes = (self._change(holder) for holder in self._holders)
        updates = [
            {"Update": {"IndexName": holder.index_name, **change}}
            for holder, change in zip(self._holders[1:], indexes, strict=True)
            if change
        ]
        if updates:
            request["GlobalSecondaryIndexUpdates"] = updates
        if "billing_mode" in self.changes:
            request["BillingMode"] = self.changes["billing_mode"]
        if request:
            self.call("UpdateTable", **request)

    def _change(self, holder: _Holder) -> Document:
        is_provisioned = self.outcome["billing_mode"] == "PROVISIONED"
        parts = _UNITS if is_provisioned else _CAPS
        if all(holder.field(part) not in self.changes for part in parts):
            return {}
        units = [self.outcome[holder.field(part)] for part in parts]
        if is_provisioned:
            return {"ProvisionedThroughput": throughput(*units)}
        caps = zip(_CAPS.values(), units, strict=True)
        return {"OnDemandThroughput": {name: cap or _NO_CAP for name, cap in caps}}


class ReplicationForm(SettingsForm, ReplicationFields):
    saved = "Saved the replication settings."
    # What one risks depends on all the others.
    premises = list(ReplicationFields.base_fields)

    def current(self) -> dict[str, Any]:
        return {} if self.table.replication is None else asdict(self.table.replication)

    def check(self) -> None:
        self.check_replication(is_leaderless=True)

    def save(self) -> None:
        self.call("UpdateTable", Replication=self.replication())


class ThrottlingForm(SettingsForm):
    saved = "Saved the throttling mode."

    mode = forms.ChoiceField(
        label="Throttling",
        choices=[
            ("on", "On: as in DynamoDB, with 300 seconds of burst"),
            ("strict", "Strict: no burst, so limits show at once"),
            ("off", "Off: units are counted, and nothing is refused"),
        ],
        widget=forms.RadioSelect,
    )

    def current(self) -> dict[str, Any]:
        return {"mode": self.table.throttling}

    def save(self) -> None:
        self.call("TagResource", Tags=[{"Key": THROTTLING_TAG, "Value": self.cleaned_data["mode"]}])


class TimeToLiveForm(SettingsForm):
    saved = "Saved the time to live."

    attribute = forms.CharField(
        label="Expiry attribute",
        required=False,
        max_length=255,
        strip=False,
        help_text="An item is deleted soon after the Unix time in this number. Empty turns expiry off.",
        widget=name_input(placeholder="Off"),
    )

    def current(self) -> dict[str, Any]:
        return {"attribute": self.table.ttl_attribute}

    def save(self) -> None:
        self.serve(switches.switch_expiry, self.table.name, self.changes["attribute"])


class StreamForm(SettingsForm):
    saved = "Saved the stream."

    view = forms.ChoiceField(
        label="What a record holds",
        required=False,
        choices=STREAM_CHOICES,
        help_text="A change ends the current stream. The next one has a new ARN.",
    )

    def current(self) -> dict[str, Any]:
        return {"view": stream_view_of(self.description)}

    def save(self) -> None:
        self.serve(switches.switch_stream, self.table.name, self.changes["view"])


class RecoveryForm(SettingsForm):
    saved = "Saved the point-in-time recovery."

    days = WholeNumberField(
        {"placeholder": "Off"},
        label="Days of history",
        required=False,
        min_value=1,
        max_value=MAX_RECOVERY_DAYS,
        help_text="Older history is deleted. Empty turns recovery off, and deletes all of it.",
    )

    def current(self) -> dict[str, Any]:
        return {"days": self.table.recovery and self.table.recovery.days}

    def save(self) -> None:
        days = self.changes["days"] or None
        specification = {"PointInTimeRecoveryEnabled": days is not None, "RecoveryPeriodInDays": days}
        self.call("UpdateContinuousBackups", PointInTimeRecoverySpecification=specification)


class StorageForm(SettingsForm):
    saved = "Saved the class and the deletion protection."

    table_class = forms.ChoiceField(
        choices=CLASS_NAMES.items(),
        help_text="It is stored and reported. In DynamoDB it changes only prices.",
    )
    is_protected = forms.BooleanField(label="Protect this table from deletion", required=False)

    def current(self) -> dict[str, Any]:
        is_protected = self.description.get("DeletionProtectionEnabled", False)
        return {"table_class": class_of(self.description), "is_protected": is_protected}

    def save(self) -> None:
        members = {"table_class": "TableClass", "is_protected": "DeletionProtectionEnabled"}
        request = {members[field]: value for field, value in self.changes.items()}
        self.serve(switches.switch_settings, self.table.name, request)


class _TagsForm(SettingsForm):
    def stored(self) -> Values:
        return dict(self.table.tags)

    def wanted_changes(self, seen: Values) -> Values:
        return {} if self.errors else {self.cleaned_data["key"]: self.cleaned_data.get("value")}

    def label_of(self, name: str) -> str:
        return name

    def words_for(self, name: str, value: Any) -> str:
        return "No such tag" if value is None else str(value)


class TagForm(_TagsForm):
    saved = "Saved the tag."

    key = forms.CharField(max_length=128, widget=name_input())
    value = forms.CharField(max_length=256, required=False, widget=name_input())

    def save(self) -> None:
        self.call(
            "TagResource", Tags=[{"Key": self.cleaned_data["key"], "Value": self.cleaned_data["value"]}]
        )


class UntagForm(_TagsForm):
    saved = "Removed the tag."

    key = forms.CharField(strip=False)

    def save(self) -> None:
        self.call("UntagResource", TagKeys=[self.cleaned_data["key"]])


SECTIONS: dict[str, type[SettingsForm]] = {
    "capacity": CapacityForm,
    "replication": ReplicationForm,
    "throttling": ThrottlingForm,
    "ttl": TimeToLiveForm,
    "stream": StreamForm,
    "recovery": RecoveryForm,
    "storage": StorageForm,
    "tag": TagForm,
    "untag": UntagForm,
}
