"""The shapes of flows, of a key's holdings and of traces. Times are Unix seconds unless they end in _ms."""

from rest_framework.fields import (
    BooleanField,
    CharField,
    ChoiceField,
    DictField,
    FloatField,
    IntegerField,
    ListField,
)

from console.common.rest.serializers import Shape, StrictShape
from console.data.regions.loss_shapes import CopySerializer
from console.data.tables.api.item_shapes import attributes
from storeengine.nodes.flows import Kind


class FlowFilterSerializer(Shape):
    table = CharField(required=False, max_length=255, help_text="Only this table, with its global indexes.")


class _FlowSerializer(Shape):
    zone = CharField(help_text="The zone that the coordinator acted from.")
    node = CharField()
    table = CharField()
    kind = CharField(help_text=f"One of {', '.join(Kind)}.")


class FlowCountSerializer(_FlowSerializer):
    writes = IntegerField(help_text="Rows that the node took. A running total, never sampled.")
    failed = IntegerField(help_text="Rows that were sent, and for which no answer came.")
    per_s = FloatField(help_text="Over about the last 2 s. It is 0 until somebody has been watching.")


class FlowSampleSerializer(_FlowSerializer):
    id = CharField()
    at = FloatField()
    took_ms = FloatField()
    rows = IntegerField()
    arrived = BooleanField()


class FlowsSerializer(Shape):
    complete = BooleanField(help_text="Whether every running process reported during this call.")
    counts = FlowCountSerializer(many=True)
    samples = FlowSampleSerializer(many=True, help_text="Some real calls of the last second, oldest first.")


class InspectionRequestSerializer(StrictShape):
    Key = attributes(required=True)


class HeldVersionSerializer(Shape):
    Item = attributes(required=True, allow_null=True, help_text="Null for a deletion.")
    position = IntegerField(required=False, allow_null=True, help_text="Of the log entry that wrote it.")
    committed = BooleanField(required=False, help_text="Whether it is known to be committed.")
    dot = CharField(required=False, help_text="On a leaderless table, as in `get`.")
    clock = ListField(child=CharField(), required=False)
    written_at = FloatField(required=False)
    zone = CharField(required=False, help_text="Where it was written.")


class HeldLogSerializer(Shape):
    epoch = IntegerField()
    position = IntegerField()
    committed = IntegerField(help_text="The position up to which it is known to be committed.")


class HeldIntentSerializer(Shape):
    attempt = CharField()
    action = CharField(help_text="put, delete or check.")
    Item = attributes(
        required=True, allow_null=True, help_text="What the transaction will write if it commits."
    )


class HoldingSerializer(Shape):
    node = CharField()
    zone = CharField(allow_null=True, help_text="Null for a replica whose disk is lost.")
    role = CharField(help_text="leader, follower or newcomer; on a leaderless table, home or stand_in.")
    answered = BooleanField()
    versions = HeldVersionSerializer(many=True)
    is_hint = BooleanField(required=False, help_text="Whether it holds the key away from home.")
    log = HeldLogSerializer(required=False)
    intent = HeldIntentSerializer(required=False, allow_null=True)


class RegionCopySerializer(CopySerializer):
    answered = BooleanField()


class InspectionSerializer(Shape):
    mode = CharField(help_text="leader or leaderless.")
    token = CharField(help_text="In 16 hexadecimal digits.")
    range = IntegerField()
    epoch = IntegerField(required=False)
    nodes = HoldingSerializer(many=True)
    regions = RegionCopySerializer(many=True, required=False, help_text="Only on a global table.")


class TraceRequestSerializer(Shape):
    """The body of the item call that `operation` names, with `operation` added."""

    operation = ChoiceField(["get", "put", "update", "delete"])
    Key = attributes()
    Item = attributes()
    zone = CharField(required=False, allow_null=True, help_text="Act from this zone alone.")


class TracedCallSerializer(Shape):
    zone = CharField()
    node = CharField()
    kind = CharField(help_text="Such as read, append, shipment or confirm.")
    purpose = CharField(allow_null=True, help_text="Such as hint, repair or catch_up.")
    sent_ms = FloatField()
    ended_ms = FloatField(allow_null=True)
    outcome = CharField(help_text="ok, the node's refusal, or not_sent, no_reply, abandoned or pending.")
    detail = CharField(allow_blank=True)


class QuorumSerializer(Shape):
    at_ms = FloatField()
    nodes = ListField(child=CharField())


class TraceSerializer(Shape):
    reply = DictField(allow_null=True, help_text="What the item call would have answered.")
    error = DictField(allow_null=True, help_text="Or the `code` and `detail` that it would have failed with.")
    answered_ms = FloatField()
    calls = TracedCallSerializer(many=True, help_text="In the order sent, including those that ended later.")
    quorums = QuorumSerializer(many=True)
    omitted_calls = IntegerField(help_text="A trace keeps its first 200 calls.")


class TravellingWriteSerializer(Shape):
    table = CharField()
    Key = attributes(required=True)
    key_names = ListField(child=CharField())
    is_delete = BooleanField()
    request = CharField(allow_null=True)
    at = FloatField(help_text="When it was written, or for a sample when it arrived. In Unix time.")


class RegionFiguresSerializer(Shape):
    name = CharField()
    is_home = BooleanField()
    tables = ListField(child=CharField(), help_text="The global tables with a replica here.")
    stranded = IntegerField(allow_null=True, help_text="Its acknowledged writes that another Region lacks.")
    examples = TravellingWriteSerializer(many=True, help_text="The oldest of them.")


class _EndsSerializer(Shape):
    source_region = CharField()
    target_region = CharField()


class RegionPairSerializer(_EndsSerializer):
    writes = IntegerField(help_text="Carried so far.")
    per_s = FloatField(help_text="Over the last 5 seconds.")
    latency_ms = FloatField(allow_null=True, help_text="The mean of those writes.")
    backlog = IntegerField(allow_null=True, help_text="Writes that are waiting.")
    lag_s = FloatField(allow_null=True, help_text="How long the oldest of them has waited.")


class CrossingSerializer(_EndsSerializer, TravellingWriteSerializer):
    id = CharField()
    took_ms = FloatField()


class RegionFlowsSerializer(Shape):
    complete = BooleanField(help_text="False if the engine or a range did not answer.")
    regions = RegionFiguresSerializer(many=True)
    pairs = RegionPairSerializer(many=True)
    samples = CrossingSerializer(many=True, help_text="The latest first.")
