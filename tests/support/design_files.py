"""Design files of every format, made for the tests."""

import json

from console.designer.formats.reading import read_design
from console.designer.model.design import (
    Attribute,
    Capacity,
    Design,
    Entity,
    IndexDesign,
    Key,
    Part,
    Pattern,
    Sample,
    TableDesign,
)

AWKWARD = 'a "b" \'c\' ${d} $${e} %{f} \\ é\n"""); raise SystemExit #'

TEMPLATE = """
AWSTemplateFormatVersion: 2010-09-09
Parameters:
  Stage: {Type: String, Default: test}
  Owner: {Type: String}
  Reads: {Type: Number}
  Columns: {Type: CommaDelimitedList, Default: "total, 007"}
Mappings:
  Sizes: {test: {Writes: "3"}, live: {Writes: 90}}
Conditions:
  IsLive: !Equals [!Ref Stage, live]
  IsTest: !Not [!Condition IsLive]
Resources:
  Orders:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    Properties:
      TableName: !Sub ["${Stage}-${Kind}", {Kind: !Select [1, !Split ["/", "a/orders"]]}]
      AttributeDefinitions:
        - {AttributeName: no, AttributeType: N}
        - {AttributeName: on, AttributeType: S}
      KeySchema: [{AttributeName: no, KeyType: HASH}]
      ProvisionedThroughput: &units
        ReadCapacityUnits: !Ref Reads
        WriteCapacityUnits: !FindInMap [Sizes, !Ref Stage, Writes]
      GlobalSecondaryIndexes:
        - IndexName: !Join ["-", [by, day]]
          KeySchema: [{AttributeName: on, KeyType: HASH}]
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: !Ref Columns}
          ProvisionedThroughput: {<<: *units, ReadCapacityUnits: 7}
          ContributorInsightsSpecification: {Enabled: true}
        - !If [IsLive, {IndexName: reports}, !Ref AWS::NoValue]
      StreamSpecification: !If [IsTest, {StreamViewType: KEYS_ONLY}, !Ref AWS::NoValue]
      TimeToLiveSpecification: {AttributeName: expires, Enabled: "true"}
      SSESpecification: {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !GetAtt Key.Arn}
      KinesisStreamSpecification: {StreamArn: !ImportValue shared-stream}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      ResourcePolicy:
        PolicyDocument:
          Version: 2012-10-17
          Statement:
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: "*"
              Principal: {AWS: !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:root"}
      Tags: [{Key: owner, Value: !Ref Owner}, {Key: bad, Value: "a&b"}]
  Archive: {Type: AWS::Serverless::SimpleTable, Condition: IsLive}
  Target:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ResourceId: !Sub table/${Orders}/index/by-day
      ScalableDimension: dynamodb:index:ReadCapacityUnits
      MinCapacity: 7
      MaxCapacity: 70
  Policy:
    Type: AWS::ApplicationAutoScaling::ScalingPolicy
    Properties:
      ScalingTargetId: !Ref Target
      TargetTrackingScalingPolicyConfiguration: {TargetValue: 55.0}
"""

GLOBAL_TABLE = """
Resources:
  Carts:
    Type: AWS::DynamoDB::GlobalTable
    Properties:
      TableName: carts
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}, {AttributeName: shop, AttributeType: S}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      StreamSpecification: {StreamViewType: NEW_AND_OLD_IMAGES}
      WriteProvisionedThroughputSettings: &writes
        WriteCapacityAutoScalingSettings:
          {MinCapacity: 2, MaxCapacity: 20, TargetTrackingScalingPolicyConfiguration: {TargetValue: 60}}
      GlobalSecondaryIndexes:
        - IndexName: by-shop
          KeySchema: [{AttributeName: shop, KeyType: HASH}]
          Projection: {ProjectionType: ALL}
          WriteProvisionedThroughputSettings: *writes
      Replicas:
        - Region: !Ref AWS::Region
          TableClass: STANDARD_INFREQUENT_ACCESS
          ReadProvisionedThroughputSettings: {ReadCapacityUnits: 9}
          GlobalSecondaryIndexes:
            - {IndexName: by-shop, ReadProvisionedThroughputSettings: {ReadCapacityUnits: 4}}
        - {Region: eu-west-1, DeletionProtectionEnabled: true}
"""

SERVERLESS = """
service: notes
provider:
  stage: ${opt:stage, self:provider.stage, 'qa'}
params:
  default: {units: 4}
custom:
  names: {qa: "${self:service}-${sls:stage}"}
  key: [{AttributeName: id, KeyType: HASH}]
resources:
  - ${file(queues.yml)}
  - Resources:
      Notes:
        Type: AWS::DynamoDB::Table
        Properties:
          TableName: ${self:custom.names.${self:provider.stage}}-${env:HOME}
          AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
          KeySchema: ${self:custom.key}
          ProvisionedThroughput:
            ReadCapacityUnits: ${param:units}
            WriteCapacityUnits: ${env:WRITES, 2}
"""

DESCRIPTION = {
    "Table": {
        "TableName": "events",
        "TableArn": "arn:aws:dynamodb:us-east-2:000000000000:table/events",
        "CreationDateTime": 1.5,
        "AttributeDefinitions": [{"AttributeName": name, "AttributeType": "S"} for name in ("id", "kind")],
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "BillingModeSummary": {"BillingMode": "PAY_PER_REQUEST"},
        "ProvisionedThroughput": {
            "NumberOfDecreasesToday": 0,
            "ReadCapacityUnits": 0,
            "WriteCapacityUnits": 0,
        },
        "WarmThroughput": {"ReadUnitsPerSecond": 12000, "WriteUnitsPerSecond": 4000, "Status": "ACTIVE"},
        "GlobalSecondaryIndexes": [
            {
                "IndexName": "by-kind",
                "IndexStatus": "ACTIVE",
                "KeySchema": [{"AttributeName": "kind", "KeyType": "HASH"}],
                "Projection": {"ProjectionType": "KEYS_ONLY"},
                "ProvisionedThroughput": {"ReadCapacityUnits": 0, "WriteCapacityUnits": 0},
            }
        ],
        "Replicas": [{"RegionName": "eu-west-1", "ReplicaStatus": "ACTIVE"}],
    }
}


def read(content, filename="file"):
    return read_design((content if isinstance(content, str) else json.dumps(content)).encode(), filename)


def workbench_model(version="3.0", name="Library", loose=({"id": {"S": "loose"}},)):
    def key(attribute):
        return {"PartitionKey": {"AttributeName": attribute, "AttributeType": "S"}}

    books = [{"id": {"S": "b1"}, "shelf": {"S": "007"}}, {"id": {"S": "b2"}}]
    table = {
        "TableName": name,
        "KeyAttributes": key("id"),
        "NonKeyAttributes": [{"AttributeName": "since", "AttributeType": "N"}],
        "GlobalSecondaryIndexes": [
            {"IndexName": "by-shelf", "KeyAttributes": key("shelf"), "Projection": {"ProjectionType": "ALL"}}
        ],
        "TableData": [*loose, books[0]],
        "TableFacets": [
            {"FacetName": "Book", "KeyAttributeAlias": {"PartitionKeyAlias": "ISBN"}, "TableData": books},
            {"FacetName": "Reader", "NonKeyAttributes": ["since"]},
        ],
    }
    return {"ModelName": "Books", "ModelMetadata": {"Version": version}, "DataModel": [table]}


def awkward_design(name="awkward"):
    """Every operation and kind of index, with text that would be code if it were not escaped."""
    attributes = (Attribute("id"), Attribute("n", "N"), Attribute(AWKWARD), Attribute("B", "B"))
    items = [
        {"id": {"S": AWKWARD}, "n": {"N": str(n)}, AWKWARD: {"S": "x"}, "B": {"B": "AP8="}} for n in (1, 2)
    ]
    table = TableDesign(
        name,
        Key("PK"),
        Key("n", "N"),
        indexes=(
            IndexDesign("by-text", "global", (Key(AWKWARD),), (), "INCLUDE", ("y", "1e3", "${x}")),
            IndexDesign("by-two", "global", (Key("id"), Key("B", "B")), capacity=Capacity(7, 8)),
            IndexDesign("by-bytes", "local", (), (Key("B", "B"),), "KEYS_ONLY"),
        ),
        entities=(Entity("Thing", 10, attributes, {"PK": "T#{id}"}),),
        samples=tuple(Sample("Thing", item) for item in items),
        capacity=Capacity(50, 50),
        stream="NEW_IMAGE",
        ttl_attribute="${expires}",
    )
    operations = ("DeleteItem", "GetItem", "BatchGetItem", "TransactGetItems", "Scan", "PutItem")
    patterns = (
        Pattern(AWKWARD, key_condition='PK = "T#{id}"', items=(Part(count=2),)),
        Pattern("main", operation="UpdateItem", attributes=(AWKWARD,)),
        *(Pattern(each, operation=each) for each in operations),
        *(Pattern("import", operation=each) for each in ("BatchWriteItem", "TransactWriteItems")),
    )
    return Design(name=AWKWARD, description=AWKWARD, tables=(table,), patterns=patterns)
