import secrets
import time
from concurrent.futures import ThreadPoolExecutor

import boto3

VISIBILITY_S, WORK_MS, DEATHS, HEARTBEAT = 2, 1000, 1, False
sqs = boto3.client("sqs")
deleted: list[float] = []


def work(receipt: str, seconds: float) -> None:
    done, beat = time.monotonic() + seconds, VISIBILITY_S / 3
    while HEARTBEAT and time.monotonic() + beat < done:
        time.sleep(beat)
        sqs.change_message_visibility(QueueUrl=url, ReceiptHandle=receipt, VisibilityTimeout=VISIBILITY_S)
    time.sleep(max(0, done - time.monotonic()))


def consume(name: str) -> None:
    # It polls on after the delete, for longer than the message could be hidden.
    while time.monotonic() < (deleted[0] + VISIBILITY_S + 1 if deleted else sent + 60):
        reply = sqs.receive_message(QueueUrl=url, WaitTimeSeconds=1, MessageSystemAttributeNames=["All"])
        for message in reply.get("Messages", []):
            count = int(message["Attributes"]["ApproximateReceiveCount"])
            print(f"{time.monotonic() - sent:.1f} s: {name} gets delivery {count}")
            work(message["ReceiptHandle"], WORK_MS / (2000 if count <= DEATHS else 1000))
            if count <= DEATHS:
                print(f"{time.monotonic() - sent:.1f} s: {name} dies")
                return
            sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
            deleted.append(time.monotonic())
            print(f"{time.monotonic() - sent:.1f} s: {name} deletes it")


attributes = {"VisibilityTimeout": str(VISIBILITY_S)}
url = sqs.create_queue(QueueName=f"jobs-{secrets.token_hex(4)}", Attributes=attributes)["QueueUrl"]
try:
    sqs.send_message(QueueUrl=url, MessageBody="a job")
    sent = time.monotonic()
    with ThreadPoolExecutor(DEATHS + 2) as threads:
        list(threads.map(consume, "ABCDE"[: DEATHS + 2]))
finally:
    sqs.delete_queue(QueueUrl=url)
