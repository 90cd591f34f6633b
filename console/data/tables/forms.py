from typing import Any

from django import forms

from console.data.tables.directory import NAME_PATTERN
from console.data.tables.index_drafts import (
    IndexDraft,
    IndexDraftsField,
    attribute_definitions,
    check_types,
    key_schema,
    throughput,
)
from console.data.tables.number_fields import WholeNumberField
from console.data.tables.replication_fields import MODE_NAMES, ReplicationFields
from storeengine.items.schema import KeyAttribute, TableDefinition
from storeengine.items.types import Document

TYPE_NAMES = {"S": "String", "N": "Number", "B": "Binary"}
BILLING_NAMES = {"PAY_PER_REQUEST": "On demand", "PROVISIONED": "Provisioned"}
STREAM_VIEW_NAMES = {
    "NEW_AND_OLD_IMAGES": "New and old images",
    "NEW_IMAGE": "New image",
    "OLD_IMAGE": "Old image",
    "KEYS_ONLY": "Keys only",
}
STREAM_CHOICES = [("", "No stream"), *STREAM_VIEW_NAMES.items()]

_UNITS = ("read_units", "write_units")


def name_input(**attributes: Any) -> forms.TextInput:
    return forms.TextInput({"class": "mono", "autocomplete": "off", "spellcheck": "false", **attributes})


class CreateTableForm(ReplicationFields):
    """Checks what it can put beside a field. The engine has the last word."""

    name = forms.RegexField(
        rf"\A{NAME_PATTERN}\Z",
        label="Table name",
        min_length=3,
        max_length=255,
        strip=True,
        help_text="3 to 255 letters, digits, dots, hyphens and underscores.",
        error_messages={"invalid": "Use only letters, digits, dots, hyphens and underscores."},
        widget=name_input(autofocus=True),
    )
    partition_key = forms.CharField(
        max_length=255,
        strip=False,
        help_text="Its value decides which range holds an item.",
        widget=name_input(),
    )
    partition_type = forms.ChoiceField(label="Partition key type", choices=TYPE_NAMES.items())
    sort_key = forms.CharField(
        required=False,
        max_length=255,
        strip=False,
        help_text="Optional. Orders the items that share a partition key.",
        widget=name_input(),
    )
    sort_type = forms.ChoiceField(label="Sort key type", choices=TYPE_NAMES.items())
    billing_mode = forms.ChoiceField(
        choices=BILLING_NAMES.items(), initial="PAY_PER_REQUEST", widget=forms.RadioSelect
    )
    read_units = WholeNumberField(label="Read units a second", required=False, initial=5)
    write_units = WholeNumberField(label="Write units a second", required=False, initial=5)
    mode = forms.ChoiceField(
        choices=MODE_NAMES.items(), initial="leader", required=False, widget=forms.RadioSelect
    )
    stream = forms.ChoiceField(
        required=False, choices=STREAM_CHOICES, help_text="Keeps a record of every change for 24 hours."
    )
    indexes = IndexDraftsField(required=False)

    def clean(self) -> None:
        chosen = self.cleaned_data
        if chosen.get("sort_key") and chosen["sort_key"] == chosen.get("partition_key"):
            self.add_error("sort_key", "The sort key must differ from the partition key.")
        for field in _UNITS:
            if chosen.get("billing_mode") != "PROVISIONED":
                self.errors.pop(field, None)
            elif field in chosen and (chosen[field] or 0) < 1:
                self.add_error(field, "A provisioned table needs at least 1.")
        self.check_replication(is_leaderless=chosen.get("mode") == "leaderless")
        if not self.errors:
            check_types(self._all_keys())

    def to_request(self) -> Document:
        chosen = self.cleaned_data
        partition, *sort = self._table_keys()
        is_provisioned = chosen["billing_mode"] == "PROVISIONED"
        request = {
            "TableName": chosen["name"],
            "KeySchema": key_schema([partition], sort),
            "AttributeDefinitions": attribute_definitions(self._all_keys()),
            "BillingMode": chosen["billing_mode"],
        }
        if is_provisioned:
            request["ProvisionedThroughput"] = throughput(chosen["read_units"], chosen["write_units"])
        if chosen["mode"] == "leaderless":
            request["Replication"] = self.replication()
        if chosen["stream"]:
            request["StreamSpecification"] = {"StreamEnabled": True, "StreamViewType": chosen["stream"]}
        for draft in chosen["indexes"]:
            member = "GlobalSecondaryIndexes" if draft.is_global else "LocalSecondaryIndexes"
            request.setdefault(member, []).append(draft.to_request(partition, is_provisioned=is_provisioned))
        return request

    def _table_keys(self) -> list[KeyAttribute]:
        chosen = self.cleaned_data
        roles = [role for role in ("partition", "sort") if chosen[f"{role}_key"]]
        return [KeyAttribute(chosen[f"{role}_key"], chosen[f"{role}_type"]) for role in roles]

    def _all_keys(self) -> list[KeyAttribute]:
        return self._table_keys() + [
            key for draft in self.cleaned_data["indexes"] for key in draft.attributes
        ]


class AddIndexForm(forms.Form):
    indexes = IndexDraftsField()

    def __init__(self, table: TableDefinition, **options: Any) -> None:
        super().__init__(**options)
        self._table = table

    def clean_indexes(self) -> IndexDraft:
        drafts: list[IndexDraft] = self.cleaned_data["indexes"]
        if len(drafts) != 1 or not drafts[0].is_global:
            raise forms.ValidationError("Only one global index can be added at a time.")
        known = [key for index in self._table.live_indexes for key in index.keys.attributes]
        check_types([*self._table.keys.attributes, *known, *drafts[0].attributes])
        return drafts[0]

    def to_request(self) -> Document:
        draft: IndexDraft = self.cleaned_data["indexes"]
        index = draft.to_request(
            self._table.keys.partition, is_provisioned=self._table.throughput is not None
        )
        return {**index, "AttributeDefinitions": attribute_definitions(draft.attributes)}


class DeleteTableForm(forms.Form):
    name = forms.CharField(
        label="Type the table\N{RIGHT SINGLE QUOTATION MARK}s name to confirm",
        widget=name_input(**{"data-no-draft": True}),
    )

    def __init__(self, table_name: str, **options: Any) -> None:
        super().__init__(**options)
        self._table_name = table_name

    def clean_name(self) -> str:
        if self.cleaned_data["name"] != self._table_name:
            raise forms.ValidationError("That is not the name of this table. Nothing was deleted.")
        return self._table_name
