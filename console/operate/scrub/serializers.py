from typing import Any

from rest_framework import serializers

from console.operate.scrub.models import Scrub
from storeengine.leader.scrub import Damage


class ScrubFindingSerializer(serializers.Serializer[Any]):
    range = serializers.IntegerField()
    node = serializers.CharField()
    table = serializers.CharField(
        allow_null=True, help_text="The table or queue. Null for a backup or the engine's own rows."
    )
    damage = serializers.ChoiceField([damage.value for damage in Damage])
    rows = serializers.IntegerField()
    repaired = serializers.BooleanField()


class ScrubSerializer(serializers.Serializer[Scrub]):
    id = serializers.IntegerField()
    verdict = serializers.CharField(
        allow_null=True, help_text="`clean`, `repaired`, `incomplete` or `damaged`. Null while it runs."
    )
    started_at = serializers.DateTimeField()
    started_by = serializers.CharField(allow_blank=True, help_text="Empty for the schedule.")
    ended_at = serializers.DateTimeField(allow_null=True)
    range_count = serializers.IntegerField()
    ranges_done = serializers.IntegerField()
    row_count = serializers.IntegerField(help_text="Each row counts once, not once for each replica.")
    size_bytes = serializers.IntegerField()
    findings = ScrubFindingSerializer(many=True)
    unchecked = serializers.DictField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="By node, the ranges in which it could not be compared.",
    )
