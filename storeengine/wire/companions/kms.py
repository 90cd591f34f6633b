"""KMS's DescribeKey, with which Terraform tells a table's default key from one that was chosen.

Ringside holds no keys. Any name stands for one, with the ARN that DescribeTable would show for it.
"""

from storeengine.items.types import Document
from storeengine.operations.context import Context
from storeengine.operations.operation import Operation, PlainOperation
from storeengine.operations.requests.arns import kms_key_arn
from storeengine.operations.requests.shapes import Structure, Text


async def _describe_key(context: Context, request: Document) -> Document:
    arn = kms_key_arn(context.region, request["KeyId"])
    place, _, resource = arn.rpartition(":")
    metadata = {
        "Arn": arn,
        "KeyId": resource.removeprefix("key/"),
        "AWSAccountId": place.rpartition(":")[2],
        "KeyManager": "AWS" if resource.startswith("alias/aws/") else "CUSTOMER",
        "Enabled": True,
        "KeyState": "Enabled",
        "KeySpec": "SYMMETRIC_DEFAULT",
        "KeyUsage": "ENCRYPT_DECRYPT",
    }
    return {"KeyMetadata": metadata}


OPERATIONS: dict[str, Operation] = {
    "DescribeKey": PlainOperation(Structure({"KeyId": Text(1, 2048, required=True)}), _describe_key)
}
