from rest_framework.fields import BooleanField, CharField, FloatField, IntegerField, ListField, RegexField

from console.common.rest.serializers import Shape
from console.data.capacity.serializers import WindowSerializer
from console.data.tables.api.item_shapes import attributes
from console.data.tables.api.table_shapes import RiskSerializer
from console.data.tables.directory import NAME_PATTERN


class TableFilterSerializer(Shape):
    table = RegexField(f"^{NAME_PATTERN}$", default="", help_text="Without it, every leaderless table.")


class ReadsFilterSerializer(TableFilterSerializer, WindowSerializer):
    pass


class KeySerializer(Shape):
    Key = attributes(required=True)


class _PlaceSerializer(KeySerializer):
    table = CharField()
    key_names = ListField(child=CharField(), help_text="The partition key's name, then the sort key's.")


class ConflictingKeySerializer(_PlaceSerializer):
    merge = CharField(help_text="The table's merge rule.")
    sibling_count = IntegerField(help_text="Deletes count too.")
    written_at = FloatField(help_text="Of the newest sibling, in Unix time.")


class DiscardSerializer(_PlaceSerializer):
    id = IntegerField()
    Item = attributes(help_text="Null for a delete, and for an item over 16 KB.", allow_null=True)
    is_delete = BooleanField()
    zone = CharField(help_text="Where it was written.")
    written_at = FloatField(help_text="Unix time.")
    at = FloatField(help_text="When it was first seen to lose, in Unix time.")


class ReadTotalsSerializer(Shape):
    one = IntegerField()
    two = IntegerField()
    three = IntegerField()
    more = IntegerField()


class ReadsSerializer(Shape):
    """Reads in each step, by the number of versions that they saw before the merge rule."""

    step_s = IntegerField()
    at = ListField(child=IntegerField(), help_text="Each step's start, in Unix time.")
    one = ListField(child=IntegerField())
    two = ListField(child=IntegerField())
    three = ListField(child=IntegerField())
    more = ListField(child=IntegerField())
    totals = ReadTotalsSerializer(help_text="Over the window, and the time since its last complete step.")
    discarded = IntegerField(help_text="All the versions that last-write-wins has ever discarded.")


class AssessmentSerializer(Shape):
    Refusal = CharField(allow_null=True, help_text="Why no table can have these settings, if that is so.")
    Risks = RiskSerializer(many=True)
