from rest_framework import serializers

from console.cluster.metrics.series import MAX_WINDOW_S, MIN_WINDOW_S
from console.cluster.models import Event
from console.cluster.web.move_shapes import MoveSerializer
from console.common.rest.serializers import Shape, texts


class ZoneSerializer(Shape):
    name = serializers.CharField()
    works = serializers.BooleanField(help_text="Whether requests can be served from this zone.")


class _NodeHealthSerializer(Shape):
    name = serializers.CharField()
    zone = serializers.CharField()
    state = serializers.CharField(help_text="`live`, `suspect`, `down`, `joining` or `leaving`.")
    membership = serializers.CharField(help_text="`joining`, `member` or `leaving`, even while it is down.")
    weight = serializers.IntegerField()
    managed = serializers.BooleanField(help_text="Whether Ringside runs it. If not, only link faults apply.")
    resting = serializers.BooleanField(help_text="Whether it was asked to hand over all that it leads.")
    hints = serializers.IntegerField(allow_null=True, help_text="Those that it holds for other nodes.")
    damaged_ranges = serializers.IntegerField(default=0, help_text="How many hold damage that awaits repair.")
    lost_calls = serializers.FloatField(default=0, help_text="The share that is lost while probes arrive.")
    leads = serializers.IntegerField(help_text="The number of ranges that it leads.")
    replicas = serializers.IntegerField()
    lag_entries = serializers.IntegerField(allow_null=True)
    reachable_from = texts("Zones.")


class NodeSerializer(_NodeHealthSerializer):
    pid = serializers.IntegerField(allow_null=True, help_text="Its postmaster's, if Ringside runs it.")


class ChangedNodeSerializer(NodeSerializer):
    move = serializers.IntegerField(help_text="The id of the move that this call began.")


class ReplicaSerializer(Shape):
    """The numbers are null while the replica is unreachable."""

    node = serializers.CharField()
    role = serializers.CharField(help_text="`leader`, `follower`, or `newcomer` while it is filled.")
    state = serializers.CharField(
        help_text="`current`, `behind`, `damaged`, `unreachable`, or `lost` with its disk."
    )
    promised = serializers.IntegerField(allow_null=True, help_text="The highest epoch that it has promised.")
    last_epoch = serializers.IntegerField(allow_null=True)
    last_position = serializers.IntegerField(allow_null=True)
    mark = serializers.IntegerField(allow_null=True, help_text="The last position known to be committed.")
    lag_entries = serializers.IntegerField(allow_null=True)


class RangeSerializer(Shape):
    id = serializers.IntegerField()
    first_token = serializers.CharField(help_text="Hexadecimal.")
    last_token = serializers.CharField(help_text="Hexadecimal.")
    epoch = serializers.IntegerField()
    leader = serializers.CharField(allow_null=True)
    state = serializers.CharField(help_text="`healthy`, `under_replicated` or `unavailable`.")
    pinned = serializers.CharField(allow_null=True, help_text="The node that it was handed over to.")
    moving_to = serializers.ListField(child=serializers.CharField(), allow_null=True, help_text="Nodes.")
    replicas = ReplicaSerializer(many=True)


class ClusterSerializer(Shape):
    state = serializers.CharField(help_text="`healthy`, `degraded` or `unavailable`.")
    reason = serializers.CharField(help_text="Why, in sentences.")
    processes = serializers.DictField(
        child=serializers.IntegerField(), help_text="How many `api`, `engine` and `worker` processes run."
    )
    observed_at = serializers.FloatField(help_text="Unix time.")
    unavailable = serializers.IntegerField(help_text="Ranges that cannot serve writes.")
    under_replicated = serializers.IntegerField(help_text="Ranges that are short of a replica.")
    lost_ranges = serializers.ListField(
        child=serializers.IntegerField(),
        help_text="Those that have lost most of their disks, and need a rebuild.",
    )
    hints = serializers.IntegerField(help_text="Undelivered hints.")
    full_disk = serializers.CharField(allow_null=True, help_text="Why new data is refused, while it is.")
    zones = ZoneSerializer(many=True)
    nodes = _NodeHealthSerializer(many=True)
    ranges = RangeSerializer(many=True)
    changes = MoveSerializer(many=True, help_text="The moves under way.")


class EventSerializer(serializers.ModelSerializer[Event]):
    class Meta:
        model = Event
        fields = read_only_fields = ["id", "at", "kind", "level", "message", "nodes", "ranges"]


class EventFilterSerializer(Shape):
    kind = serializers.CharField(required=False, max_length=32)
    node = serializers.CharField(required=False, max_length=63)
    range = serializers.IntegerField(required=False, min_value=0, max_value=2**15 - 1)


class MetricsWindowSerializer(Shape):
    window_s = serializers.IntegerField(default=300, min_value=MIN_WINDOW_S, max_value=MAX_WINDOW_S)
    since = serializers.FloatField(
        required=False, min_value=0, max_value=2**32, help_text="Only steps after this Unix time."
    )


class MetricsSerializer(Shape):
    """Columns with one entry a step. Rates are per second, summed over the `api` processes."""

    step_s = serializers.IntegerField()
    at = serializers.ListField(child=serializers.FloatField(), help_text="Unix times.")
    requests = serializers.ListField(child=serializers.FloatField())
    client_errors = serializers.ListField(child=serializers.FloatField())
    server_errors = serializers.ListField(child=serializers.FloatField())
    p50_ms = serializers.ListField(child=serializers.FloatField(allow_null=True))
    p99_ms = serializers.ListField(child=serializers.FloatField(allow_null=True))
