AWSTemplateFormatVersion: "2010-09-09"
Description: The tables of a small coffee shop's order service.

Resources:
  Products:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: Products
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: sku, AttributeType: S }
      KeySchema:
        - { AttributeName: sku, KeyType: HASH }

  Members:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: Members
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: customer, AttributeType: S }
      KeySchema:
        - { AttributeName: customer, KeyType: HASH }

  Orders:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: Orders
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: customer, AttributeType: S }
        - { AttributeName: order_id, AttributeType: S }
        - { AttributeName: placed_at, AttributeType: S }
      KeySchema:
        - { AttributeName: customer, KeyType: HASH }
        - { AttributeName: order_id, KeyType: RANGE }
      GlobalSecondaryIndexes:
        - IndexName: ByDate
          KeySchema:
            - { AttributeName: customer, KeyType: HASH }
            - { AttributeName: placed_at, KeyType: RANGE }
          Projection: { ProjectionType: ALL }
