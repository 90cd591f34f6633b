from rest_framework.fields import CharField, DictField, FloatField, IntegerField, ListField, RegexField

from console.common.rest.serializers import Shape, StrictShape
from console.data.tables.api.item_shapes import attributes
from console.data.tables.directory import NAME_PATTERN


class GlobalTableFilterSerializer(Shape):
    table = RegexField(f"^{NAME_PATTERN}$", default="", help_text="Without it, every table.")


class OriginSerializer(Shape):
    region = CharField(help_text="Where it was written.")
    written_at = FloatField(help_text="Its stamp, in Unix time.")
    request = CharField(allow_null=True, help_text="The request's id. Null unless an AWS client sent it.")


class StampSerializer(OriginSerializer):
    seen = DictField(child=FloatField(), help_text="By Region, the last write that it was built on.")


class RegionalWriteSerializer(OriginSerializer):
    Item = attributes(required=True, allow_null=True, help_text="Null for a delete.")


class LostWriteSerializer(RegionalWriteSerializer):
    id = IntegerField()
    table = CharField()
    Key = attributes(required=True)
    key_names = ListField(child=CharField(), help_text="The partition key's name, then the sort key's.")
    winner = RegionalWriteSerializer()
    at = FloatField(help_text="When it was listed, in Unix time.")
    restored_at = FloatField(allow_null=True, help_text="When it was last restored or merged.")


class CopySerializer(Shape):
    region = CharField(help_text="The Region that holds it.")
    Item = attributes(required=True, allow_null=True)
    stamp = StampSerializer(allow_null=True, help_text="Null unless written since the table became global.")


class CurrentCopySerializer(CopySerializer):
    context = CharField()  # type: ignore[assignment]


class OpenLostWriteSerializer(LostWriteSerializer):
    current = CurrentCopySerializer(help_text="The item now.")


class RestorationSerializer(StrictShape):
    region = CharField(help_text="From `current`. The write is made there.")
    context = CharField(help_text="From `current`.")  # type: ignore[assignment]
    Item = attributes(help_text="A merged item to write, in place of the lost one.")
