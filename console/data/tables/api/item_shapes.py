"""What Ringside adds to DynamoDB's requests and replies about items: zones, contexts and siblings."""

from typing import Any

from rest_framework import serializers
from rest_framework.fields import CharField, DictField, FloatField, IntegerField, ListField

from console.cluster import runtime
from console.common.rest.serializers import Moment, Shape, StrictShape
from storeengine.leaderless.contexts import MAX_CONTEXT_CHARACTERS


def attributes(*, required: bool = False, **options: Any) -> DictField:
    options.setdefault("help_text", "Names and values in DynamoDB's JSON.")
    return DictField(child=DictField(), required=required, **options)


def _context(**options: Any) -> Any:
    """Typed loosely, as a serializer has a `context` of its own. DRF moves declared fields off the class."""
    return CharField(help_text="Opaque. Stands for the item as it was read, or for its absence.", **options)


class ZoneOptionSerializer(StrictShape):
    zone = CharField(required=False, allow_null=True, help_text="Act from this zone alone.")

    def validate_zone(self, zone: str | None) -> str | None:
        zones = runtime.zones()
        if zone is not None and zone not in zones:
            raise serializers.ValidationError(f"There is no such zone. The zones are {', '.join(zones)}.")
        return zone


class ReadOptionsSerializer(ZoneOptionSerializer):
    as_of = Moment(required=False, allow_null=True, help_text="Read the table as it was then.")


class WriteOptionsSerializer(ZoneOptionSerializer):
    context = _context(
        required=False, allow_null=True, max_length=MAX_CONTEXT_CHARACTERS, trim_whitespace=False
    )


class VersionSerializer(Shape):
    Item = attributes(required=True)


class AncestorSerializer(Shape):
    """What a sibling's writer had seen, or what all of them had."""

    clock = ListField(
        child=CharField(), help_text="A version vector: each actor's counters, as `n1.3fa2:1-4,6`."
    )
    parents = ListField(child=IntegerField(), help_text="The places in `ancestors` that it descends from.")


class SiblingSerializer(AncestorSerializer):
    """One of the concurrent writes to an item of a leaderless table."""

    Item = attributes(required=True, allow_null=True, help_text="Null for a delete.")
    dot = CharField(help_text="Names the write: an actor and its counter.")
    written_at = FloatField(help_text="Unix time.")
    zone = CharField(help_text="Where it was written.")


class VersionsSerializer(Shape):
    ConsumedCapacity = DictField(required=False)
    versions = VersionSerializer(
        many=True, help_text="Empty if there is no such item. Only the merge rule `siblings` gives several."
    )
    siblings = SiblingSerializer(many=True, required=False, help_text="Before the merge rule, newest first.")
    ancestors = AncestorSerializer(many=True, required=False)
    context = _context()


class ConflictSerializer(Shape):
    """A condition failed. If that was the context, the reply holds what is stored now."""

    detail = CharField()
    code = CharField()
    versions = VersionSerializer(many=True, required=False)
    context = _context(required=False)


class WrittenSerializer(Shape):
    context = _context()
