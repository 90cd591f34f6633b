"""Adds a point, and retries as an SDK does. It has no SDK, so that a run takes little time.

With the argument `check`, it fails if there is more than one point.
"""

import hashlib
import hmac
import json
import os
import socket
import sys
import time


def signed(target, body):
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    scope = f"{stamp[:8]}/{os.environ['AWS_REGION']}/dynamodb/aws4_request"
    names = "host;x-amz-date;x-amz-target"
    request = f"POST\n/\n\nhost:{HOST}\nx-amz-date:{stamp}\nx-amz-target:{target}\n\n{names}\n{digest(body)}"
    key = f"AWS4{os.environ['AWS_SECRET_ACCESS_KEY']}".encode()
    for part in (*scope.split("/"), f"AWS4-HMAC-SHA256\n{stamp}\n{scope}\n{digest(request)}"):
        key = hmac.digest(key, part.encode(), "sha256")
    return (
        f"X-Amz-Target: {target}\r\nX-Amz-Date: {stamp}\r\nAuthorization: AWS4-HMAC-SHA256 "
        f"Credential={os.environ['AWS_ACCESS_KEY_ID']}/{scope}, SignedHeaders={names}, "
        f"Signature={key.hex()}"
    )


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def call(operation, **more):
    body, invocation = json.dumps({"TableName": "Members", "Key": {"pk": {"S": "ann"}}, **more}), os.getpid()
    signature = signed(f"DynamoDB_20120810.{operation}", body)
    for attempt in (1, 2):
        with socket.create_connection(HOST.rsplit(":", 1)) as connection:
            connection.sendall(
                f"POST / HTTP/1.1\r\nHost: {HOST}\r\nConnection: close\r\n{signature}\r\n"
                "Content-Type: application/x-amz-json-1.0\r\n"
                f"amz-sdk-invocation-id: {invocation}\r\namz-sdk-request: attempt={attempt}; max=2\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            head, _, reply = connection.makefile("rb").read().decode().partition("\r\n\r\n")
        if head.startswith("HTTP/1.1 200"):
            return json.loads(reply)
    sys.exit(reply)


if __name__ == "__main__":
    HOST = os.environ["AWS_ENDPOINT_URL_DYNAMODB"].removeprefix("http://")
    if sys.argv[1:] == ["check"]:
        points = call("GetItem", ConsistentRead=True).get("Item", {}).get("points", {"N": "0"})["N"]
        sys.exit(f"Ann has {points} points." if int(points) > 1 else 0)
    call("UpdateItem", UpdateExpression="ADD points :one", ExpressionAttributeValues={":one": {"N": "1"}})
