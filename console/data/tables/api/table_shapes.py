"""What Ringside adds to DynamoDB's shapes of tables, for OpenAPI. The engine validates them."""

from rest_framework.fields import BooleanField, CharField, ChoiceField, IntegerField

from console.common.rest.serializers import Shape
from console.data.tables.api.dynamodb_shapes import DynamoShape, dynamodb
from storeengine.operations.tables.replication import MERGE_RULES, MODES


class NewIndexSerializer(DynamoShape):
    """The Create action of UpdateTable, with the types of the index's keys."""

    named = "CreateGlobalSecondaryIndexAction"
    AttributeDefinitions = dynamodb("AttributeDefinition")(many=True)


class BackfillSerializer(Shape):
    items_seen = IntegerField()
    items = IntegerField(allow_null=True, help_text="The table's ItemCount now, if that is known.")
    ranges_done = IntegerField()
    ranges = IntegerField()


class IndexSerializer(NewIndexSerializer):
    """DynamoDB's description of an index, with the types of its keys and how far it has been filled."""

    named = "GlobalSecondaryIndexDescription"
    is_global = BooleanField()
    backfill = BackfillSerializer(allow_null=True, help_text="Null unless the index is being filled.")


class ReplicationSerializer(Shape):
    """The mode cannot be changed. The other members are for leaderless tables, and can."""

    Mode = ChoiceField(MODES, required=False)
    N = IntegerField(required=False, min_value=1, help_text="The nodes that keep each item. 3 by default.")
    R = IntegerField(required=False, min_value=1, help_text="The answers a read waits for. 2 by default.")
    W = IntegerField(required=False, min_value=1, help_text="The copies a write waits for. 2 by default.")
    Merge = ChoiceField(MERGE_RULES, required=False)
    Sloppy = BooleanField(required=False, help_text="False for strict quorums, with no stand-ins.")
    Buffered = BooleanField(required=False, help_text="True lets all replicas but one answer from memory.")


class RiskSerializer(Shape):
    Code = CharField()
    Message = CharField()


class ReplicationDescriptionSerializer(ReplicationSerializer):
    Risks = RiskSerializer(many=True)


class ReplicatedSerializer(Shape):
    Replication = ReplicationSerializer(required=False)


class TableSerializer(DynamoShape):
    """DynamoDB's TableDescription. `ItemCount` and the size are absent while a range is unavailable."""

    named = "TableDescription"
    Replication = ReplicationDescriptionSerializer(required=False, help_text="Absent for a leader table.")
