"""A resource policy, as DynamoDB gives it back."""

POLICY = (
    '{"Version":"2012-10-17","Statement":[{"Sid":"NoScans","Effect":"Deny",'
    '"Principal":{"AWS":"arn:aws:iam::111122223333:root"},"Action":"dynamodb:Scan","Resource":"*"}]}'
)
