"""The shapes of the faults' REST endpoints. Bodies are checked by `fault_bodies`, not by these."""

from collections.abc import Callable
from typing import Any

from rest_framework import serializers

from console.cluster import faults
from console.cluster.fault_kinds import KINDS, Field
from console.cluster.models import Fault
from console.common.rest.serializers import Shape


class FaultSerializer(serializers.ModelSerializer[Fault]):
    family = serializers.CharField(
        read_only=True, help_text="`process`, `network`, `lag`, `region` or `api`."
    )
    description = serializers.CharField(source="__str__", read_only=True)
    in_force = serializers.SerializerMethodField()

    class Meta:
        model = Fault
        fields = read_only_fields = [
            *("id", "kind", "family", "node", "zone", "settings", "description", "nodes_hit", "remaining"),
            *("owner", "started_at", "ends_at", "started_by", "in_force"),
        ]

    def get_in_force(self, fault: Fault) -> bool:
        return faults.is_in_force(fault)


class FaultFilterSerializer(Shape):
    state = serializers.ChoiceField(["in_force", "ended", "all"], default="in_force")


_BY_TYPE: dict[str, Callable[..., serializers.Field[Any, Any, Any, Any]]] = {
    "name": serializers.CharField,
    "names": lambda **options: serializers.ListField(child=serializers.CharField(), **options),
    "integer": serializers.IntegerField,
    "number": serializers.FloatField,
    "boolean": serializers.BooleanField,
    "key": serializers.DictField,
}


class NewFaultSerializer(Shape):
    """`faults/kinds/` says which members each kind takes."""

    def get_fields(self) -> dict[str, Any]:
        members: dict[str, Field] = {
            name: one for kind in KINDS.values() for name, one in kind.fields.items()
        }
        return {
            "kind": serializers.ChoiceField(list(KINDS)),
            **{
                name: _BY_TYPE[field.type](required=name == "seconds", help_text=field.help)
                for name, field in members.items()
            },
        }


def _range_ids(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(), help_text=help_text)


class FaultPreviewSerializer(Shape):
    description = serializers.CharField()
    nodes_hit = serializers.ListField(child=serializers.CharField())
    ranges_without_quorum = _range_ids("With this fault, those in force, and the nodes that are down.")
    ranges_already_without_quorum = _range_ids("Those of them that have none as it is.")
    ranges_losing_leader = _range_ids("These pause until another replica is promoted.")
    ranges_stalled = _range_ids("These have a majority, but keep a leader that cannot serve.")
    remarks = serializers.ListField(child=serializers.CharField(), help_text="What else would be felt.")
    data_at_risk = serializers.CharField(allow_null=True, help_text="If set, the fault needs `force`.")


class FaultFieldSerializer(Shape):
    name = serializers.CharField()
    type = serializers.CharField(help_text="`name`, `names`, `integer`, `number`, `boolean` or `key`.")
    help = serializers.CharField()
    minimum = serializers.FloatField(allow_null=True)
    maximum = serializers.FloatField(allow_null=True)
    choices = serializers.ListField(child=serializers.CharField())
    label = serializers.CharField()  # type: ignore[assignment]
    required = serializers.BooleanField()  # type: ignore[assignment]
    default = serializers.FloatField(allow_null=True)


class FaultKindSerializer(Shape):
    """Every kind also takes `seconds`, and may have `force`."""

    name = serializers.CharField()
    family = serializers.CharField()
    help = serializers.CharField()
    needs_target = serializers.BooleanField()
    targets = FaultFieldSerializer(many=True, help_text="A fault names at most one of these.")
    settings = FaultFieldSerializer(many=True)
    label = serializers.CharField()  # type: ignore[assignment]
