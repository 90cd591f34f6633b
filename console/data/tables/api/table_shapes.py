"""The shapes of tables and their parts, for OpenAPI. The engine validates them."""

from typing import get_args

from rest_framework.fields import (
    BooleanField,
    CharField,
    ChoiceField,
    DictField,
    FloatField,
    IntegerField,
    ListField,
)

from console.common.rest.serializers import Shape
from storeengine.items.schema import ProjectionType, StreamView
from storeengine.operations.tables.replication import MERGE_RULES, MODES


class KeyElementSerializer(Shape):
    AttributeName = CharField()
    KeyType = ChoiceField(["HASH", "RANGE"])


class AttributeDefinitionSerializer(Shape):
    AttributeName = CharField()
    AttributeType = ChoiceField(["S", "N", "B"])


class ThroughputSerializer(Shape):
    ReadCapacityUnits = IntegerField()
    WriteCapacityUnits = IntegerField()


class MaxThroughputSerializer(Shape):
    """Caps on an on-demand table or index. -1 removes one."""

    MaxReadRequestUnits = IntegerField(required=False)
    MaxWriteRequestUnits = IntegerField(required=False)


class _CapacitySerializer(Shape):
    ProvisionedThroughput = ThroughputSerializer(required=False)
    OnDemandThroughput = MaxThroughputSerializer(required=False)


class ProjectionSerializer(Shape):
    ProjectionType = ChoiceField(get_args(ProjectionType))
    NonKeyAttributes = ListField(child=CharField(), required=False)


class IndexDefinitionSerializer(_CapacitySerializer):
    IndexName = CharField(min_length=3, max_length=255)
    KeySchema = KeyElementSerializer(many=True)
    Projection = ProjectionSerializer()


class NewIndexSerializer(IndexDefinitionSerializer):
    """The Create action of UpdateTable, with the types of the index's keys."""

    AttributeDefinitions = AttributeDefinitionSerializer(many=True)


class BackfillSerializer(Shape):
    items_seen = IntegerField()
    items = IntegerField(allow_null=True, help_text="The table's ItemCount now, if that is known.")
    ranges_done = IntegerField()
    ranges = IntegerField()


class IndexSerializer(NewIndexSerializer):
    """DynamoDB's description of an index, with the types of its keys and how far it has been filled."""

    IndexStatus = CharField()
    IndexArn = CharField()
    ItemCount = IntegerField(required=False)
    IndexSizeBytes = IntegerField(required=False)
    is_global = BooleanField()
    backfill = BackfillSerializer(allow_null=True, help_text="Null unless the index is being filled.")


class StreamSpecificationSerializer(Shape):
    StreamEnabled = BooleanField()
    StreamViewType = ChoiceField(get_args(StreamView), required=False)


class TagSerializer(Shape):
    Key = CharField()
    Value = CharField(allow_blank=True)


class TagsSerializer(Shape):
    Tags = TagSerializer(many=True)


class TimeToLiveChangeSerializer(Shape):
    Enabled = BooleanField()
    AttributeName = CharField()


class TimeToLiveSerializer(Shape):
    TimeToLiveStatus = CharField()
    AttributeName = CharField(required=False)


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


class _OptionsSerializer(_CapacitySerializer):
    StreamSpecification = StreamSpecificationSerializer(required=False)
    DeletionProtectionEnabled = BooleanField(required=False)


class _ChoicesSerializer(_OptionsSerializer):
    BillingMode = ChoiceField(["PROVISIONED", "PAY_PER_REQUEST"], required=False)
    TableClass = ChoiceField(["STANDARD", "STANDARD_INFREQUENT_ACCESS"], required=False)
    Replication = ReplicationSerializer(required=False)


class _DefinitionSerializer(_OptionsSerializer):
    TableName = CharField(min_length=3, max_length=255)
    KeySchema = KeyElementSerializer(many=True)
    AttributeDefinitions = AttributeDefinitionSerializer(many=True)
    LocalSecondaryIndexes = IndexDefinitionSerializer(many=True, required=False)
    GlobalSecondaryIndexes = IndexDefinitionSerializer(many=True, required=False)


class NewTableSerializer(_DefinitionSerializer, _ChoicesSerializer):
    """DynamoDB's CreateTable request."""

    Tags = TagSerializer(many=True, required=False)


class TableChangeSerializer(_ChoicesSerializer):
    """DynamoDB's UpdateTable request."""

    AttributeDefinitions = AttributeDefinitionSerializer(many=True, required=False)
    GlobalSecondaryIndexUpdates = ListField(child=DictField(), required=False)


class TableSerializer(_DefinitionSerializer):
    """DynamoDB's TableDescription."""

    TableStatus = CharField()
    TableArn = CharField()
    TableId = CharField()
    CreationDateTime = FloatField(help_text="Unix time.")
    ItemCount = IntegerField(required=False, help_text="Absent while a range is unavailable, as is the size.")
    TableSizeBytes = IntegerField(required=False)
    BillingModeSummary = DictField(required=False)
    TableClassSummary = DictField(required=False)
    LatestStreamArn = CharField(required=False)
    Replication = ReplicationDescriptionSerializer(required=False, help_text="Absent for a leader table.")
