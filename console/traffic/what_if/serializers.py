from typing import Any

import msgspec
from rest_framework import serializers

from console.common.rest.serializers import Shape, StrictShape, rows, texts
from console.traffic.what_if.material import Material
from console.traffic.what_if.models import State, WhatIf
from console.traffic.what_if.proposals import Proposal
from storeengine.items.schema import TableDefinition
from storeengine.items.types import Document

_MAX_CHANGES = 20
_MAX_UNITS = 10_000_000


class _Name(serializers.CharField):
    def __init__(self) -> None:
        super().__init__(max_length=255, trim_whitespace=False)


class _OneOf(serializers.RegexField):
    def __init__(self, *words: str, **options: Any) -> None:
        message = f"Must be one of {', '.join(words)}."
        super().__init__(f"^({'|'.join(words)})$", error_messages={"invalid": message}, **options)


class TriedKeySerializer(StrictShape):
    name = _Name()
    type = _OneOf("S", "N", "B")


class _Projecting(StrictShape):
    table = _Name()
    projection = _OneOf("ALL", "KEYS_ONLY", "INCLUDE", default="ALL")
    included = serializers.ListField(child=_Name(), required=False, help_text="With `INCLUDE`.")


class TriedIndexSerializer(_Projecting):
    name = _Name()
    partition = serializers.ListField(child=TriedKeySerializer(), min_length=1)
    sort = serializers.ListField(child=TriedKeySerializer(), required=False)


class TriedProjectionSerializer(_Projecting):
    index = _Name()


class TriedBillingSerializer(StrictShape):
    mode = _OneOf("on_demand", "provisioned")
    read_units = serializers.IntegerField(
        min_value=1,
        max_value=_MAX_UNITS,
        required=False,
        help_text="Of each table and global index. By default, enough for its busiest second.",
    )
    write_units = serializers.IntegerField(min_value=1, max_value=_MAX_UNITS, required=False)

    def validate(self, attrs: Document) -> Document:
        if attrs["mode"] == "on_demand" and attrs.keys() & {"read_units", "write_units"}:
            raise serializers.ValidationError("Only provisioned capacity has read and write units.")
        return attrs


class NewWhatIfSerializer(StrictShape):
    proposal = serializers.CharField(
        required=False, help_text="A pattern's id, to try what is proposed for it."
    )
    indexes = serializers.ListField(child=TriedIndexSerializer(), max_length=_MAX_CHANGES, required=False)
    projections = serializers.ListField(
        child=TriedProjectionSerializer(), max_length=_MAX_CHANGES, required=False
    )
    billing = TriedBillingSerializer(required=False)
    runs_a_month = serializers.IntegerField(
        min_value=1,
        max_value=10**12,
        required=False,
        help_text="How often a month all of the recording happens. By default it goes on at its own rate.",
    )


class WhatIfSerializer(Shape):
    id = serializers.IntegerField()
    recording = serializers.IntegerField(source="recording_id")
    state = serializers.CharField(help_text=f"One of `{'`, `'.join(State.values)}`.")
    progress = serializers.FloatField(help_text="From 0 to 1.")
    created_at = serializers.DateTimeField()
    error = serializers.CharField(allow_blank=True)
    patterns = texts("Those whose proposal it tries.")
    changes = serializers.SerializerMethodField()
    result = serializers.SerializerMethodField(
        help_text="Once finished: `before`, `after`, `saving_usd_a_month`, `failed`, `differed`, `patterns`."
    )

    def get_changes(self, what_if: WhatIf) -> Document:
        return msgspec.json.decode(what_if.changes, type=Document)

    def get_result(self, what_if: WhatIf) -> Document | None:
        return None if what_if.result is None else msgspec.json.decode(what_if.result, type=Document)


class IndexProposalSerializer(Shape):
    patterns = texts("The ids of the patterns that it serves.")
    operation = serializers.CharField()
    table = serializers.CharField()
    reads_index = serializers.CharField(allow_blank=True, help_text="The index that is read now, if any.")
    condition = serializers.CharField(allow_blank=True)
    calls = serializers.IntegerField()
    scanned = serializers.IntegerField()
    returned = serializers.IntegerField()
    index = serializers.DictField(
        allow_null=True, help_text="Null if no new index is needed, or none can help."
    )
    update_table = serializers.DictField(allow_null=True, help_text="The request that adds the index.")
    query = serializers.DictField(allow_null=True, help_text="The first recorded call, as a Query.")
    caveats = texts("What changes for the application.")
    obstacle = serializers.CharField(allow_blank=True, help_text="Why no index can serve it.")


class IndexProposalsSerializer(Shape):
    calls = serializers.IntegerField(help_text="The requests that were kept.")
    is_cut_short = serializers.BooleanField(help_text="There were more than a recording keeps.")
    tables = rows("Each has its `name`, its `billing` and the names of its `indexes`.")
    results = IndexProposalSerializer(many=True)


def describe_material(material: Material) -> Document:
    return {
        "calls": sum(step.calls for step in material.steps),
        "is_cut_short": material.is_cut_short,
        "tables": [
            {"name": name, "billing": table.billing_mode, "indexes": [one.name for one in table.live_indexes]}
            for name, table in sorted(material.tables.items())
        ],
        "results": [_describe_proposal(one, material.tables[one.table]) for one in material.proposals()],
    }


def _describe_proposal(proposal: Proposal, table: TableDefinition) -> Document:
    described: Document = msgspec.to_builtins(proposal)
    return described | {"update_table": proposal.index and proposal.index.as_update(table.throughput)}
