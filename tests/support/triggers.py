"""A Lambda function on loopback, and the sources that triggers read."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import wait_for


class _Emulator(BaseHTTPRequestHandler):
    """It answers as the Runtime Interface Emulator does: an error is a 200 too."""

    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.batches.append(event["Records"])
        try:
            reply = self.server.handler(event, None)
        except Exception as error:
            reply = {"errorMessage": str(error), "errorType": type(error).__name__}
        with suppress(OSError):
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@contextmanager
def function(handler=lambda event, context: None):
    """It keeps the records of each event in `batches`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Emulator) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/2015-03-31/functions/function/invocations"
        server.handler, server.batches, server.status = handler, [], 200
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def streamed_table(cluster, name):
    """Returns a function that writes the item `pk` once for each number."""
    client = cluster.client()
    client.create_table(
        TableName=name,
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "pk", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
        StreamSpecification={"StreamEnabled": True, "StreamViewType": "NEW_IMAGE"},
    )
    wait_for(lambda: client.describe_table(TableName=name)["Table"]["TableStatus"] == "ACTIVE")

    def write(pk, *numbers):
        for number in numbers:
            client.put_item(TableName=name, Item={"pk": {"S": pk}, "n": {"N": str(number)}})

    return write


def number_in(record):
    return int(record["dynamodb"]["NewImage"]["n"]["N"])


def add_trigger(cluster, name, **body):
    status, made = cluster.rest("POST", "triggers/", {"name": name, **body})
    assert status == 201, made
    return made


def trigger_when(cluster, name, timeout_s=60, **wanted):
    """Its description, once it has these members."""
    seen = {}

    def has_them():
        seen.update(cluster.rest("GET", f"triggers/{name}/")[1])
        return wanted.items() <= seen.items()

    try:
        wait_for(has_them, timeout_s, interval_s=0.15)
    except AssertionError as error:
        raise AssertionError(f"{wanted} is not in {seen}") from error
    return seen


def bodies_in(cluster, queue):
    return [one["body"] for one in cluster.rest("GET", f"queues/{queue}/messages/")[1]["messages"]]


TEMPLATE = """
Transform: AWS::Serverless-2016-10-31
Globals: {Function: {Timeout: 12}}
Resources:
  OrdersTable:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: Orders
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: pk, KeyType: HASH}]
      AttributeDefinitions: [{AttributeName: pk, AttributeType: S}]
      StreamSpecification: {StreamViewType: NEW_IMAGE}
  Failed: {Type: AWS::SQS::Queue, Properties: {QueueName: failed}}
  Bill:
    Type: AWS::Serverless::Function
    Properties:
      Events:
        Web: {Type: Api, Properties: {Path: /}}
        Changes:
          Type: DynamoDB
          Properties:
            Stream: !GetAtt OrdersTable.StreamArn
            StartingPosition: TRIM_HORIZON
            BatchSize: "25"
            MaximumRetryAttempts: 2
            MaximumRecordAgeInSeconds: -1
            BisectBatchOnFunctionError: true
            FunctionResponseTypes: [ReportBatchItemFailures]
            DestinationConfig: {OnFailure: {Destination: !GetAtt Failed.Arn}}
            FilterCriteria: {Filters: [{Pattern: '{"eventName": ["INSERT"]}'}]}
  Jobs:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref Bill
      EventSourceArn: !Sub arn:aws:sqs:${AWS::Region}:${AWS::AccountId}:jobs
  Clicks:
    Type: AWS::Lambda::EventSourceMapping
    Properties: {EventSourceArn: "arn:aws:kinesis:us-east-1:123456789012:stream/clicks"}
"""
