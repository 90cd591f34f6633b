"""Requests that change the ring, and the plans and moves that they give."""

from rest_framework import serializers

from console.cluster.models import RingChange
from console.cluster.ring.proposals import MAX_WEIGHT
from console.common.rest.edits import Edit
from console.common.rest.serializers import Shape, StrictShape, texts
from storeengine.items.types import Document

_MEMBERS_BY_KIND = {
    "add": ({"zone"}, {"weight"}),
    "remove": ({"node"}, set[str]()),
    "reweigh": ({"node", "weight"}, set[str]()),
    "replace": ({"node"}, set[str]()),
    "handover": ({"node"}, set[str]()),
    "wipe": ({"node"}, set[str]()),
}
"""What a preview of each kind must give, and what it may."""


def _zone(*, required: bool) -> serializers.RegexField:
    complaint = "A zone's name is lower-case letters, digits and hyphens, such as `a` or `eu-1`."
    return serializers.RegexField(
        r"^[a-z0-9][a-z0-9-]*$", max_length=32, required=required, error_messages={"invalid": complaint}
    )


def _weight(*, required: bool) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=MAX_WEIGHT, required=required)


class ServerSerializer(StrictShape):
    url = serializers.CharField(
        required=False,
        write_only=True,
        max_length=2048,
        help_text="A PostgreSQL of your own. Without it, the launcher provides one.",
    )


class ReplacementSerializer(ServerSerializer):
    force = serializers.BooleanField(
        required=False, help_text="Give up the old disk even if it may hold the last copy of something."
    )


class NewNodeSerializer(ServerSerializer):
    zone = _zone(required=True)
    weight = _weight(required=False)


class WeightSerializer(Edit):
    weight = _weight(required=True)


class HandoverSerializer(StrictShape):
    to = serializers.CharField(required=False, max_length=63, help_text="A follower. By default, the next.")


class ProposalSerializer(StrictShape):
    kind = serializers.CharField(max_length=32, help_text=f"One of {', '.join(_MEMBERS_BY_KIND)}.")
    node = serializers.CharField(required=False, max_length=63, help_text="For every kind but `add`.")
    zone = _zone(required=False)
    weight = _weight(required=False)

    def validate(self, attrs: Document) -> Document:
        kind, given = attrs["kind"], attrs.keys() - {"kind"}
        if kind not in _MEMBERS_BY_KIND:
            raise serializers.ValidationError({"kind": [f"The kinds are {', '.join(_MEMBERS_BY_KIND)}."]})
        needed, optional = _MEMBERS_BY_KIND[kind]
        errors = {name: [f"`{kind}` needs this."] for name in needed - given}
        errors |= {name: [f"`{kind}` does not take this."] for name in given - needed - optional}
        if errors:
            raise serializers.ValidationError(errors)
        return attrs


class _RangeMoveSerializer(Shape):
    range = serializers.IntegerField()
    before = texts("Its nodes, the preferred leader first.")
    after = texts("Its nodes, the preferred leader first.")
    arriving = texts("The nodes that get a copy.")
    departing = texts("The nodes that give theirs up.")


class PlannedRangeSerializer(_RangeMoveSerializer):
    size_bytes = serializers.IntegerField(allow_null=True, help_text="Null if no replica answers.")


class ShareSerializer(Shape):
    name = serializers.CharField()
    zone = serializers.CharField()
    weight = serializers.IntegerField()
    replicas_before = serializers.IntegerField()
    replicas_after = serializers.IntegerField()
    leads_before = serializers.IntegerField()
    leads_after = serializers.IntegerField()


class PlanSerializer(Shape):
    kind = serializers.CharField()
    node = serializers.CharField()
    copies = serializers.IntegerField(help_text="The number of replicas to be copied.")
    size_bytes = serializers.IntegerField(allow_null=True, help_text="Their estimated size, with logs.")
    leaderless_bytes = serializers.IntegerField(help_text="Items that follow, outside `copied_bytes`.")
    moves = PlannedRangeSerializer(many=True)
    nodes = ShareSerializer(many=True)


class MovingRangeSerializer(_RangeMoveSerializer):
    step = serializers.CharField(help_text="`waiting`, `copying`, `switching` or `done`.")


class MoveSerializer(Shape):
    id = serializers.IntegerField()
    kind = serializers.CharField(help_text=f"One of {', '.join(RingChange.Kind.values)}.")
    node = serializers.CharField()
    state = serializers.CharField(help_text=f"One of {', '.join(RingChange.State.values)}.")
    ranges_total = serializers.IntegerField()
    ranges_done = serializers.IntegerField()
    copied_bytes = serializers.IntegerField()
    can_cancel = serializers.BooleanField()
    waiting = serializers.CharField(allow_null=True, help_text="Why a node whose ranges have moved stays.")
    can_force = serializers.BooleanField()
    started_at = serializers.FloatField(help_text="Unix time.")
    ended_at = serializers.FloatField(allow_null=True, help_text="Unix time.")
    started_by = serializers.CharField(allow_blank=True)
    moves = MovingRangeSerializer(many=True)


class MoveFilterSerializer(Shape):
    ended = serializers.BooleanField(required=False, allow_null=True, default=None)
    node = serializers.CharField(required=False, max_length=63)
