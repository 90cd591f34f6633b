"""The parts of other AWS services that deployment tools call along with DynamoDB and SQS."""
