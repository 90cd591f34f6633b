import json
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise

from tests.support.accounts import Browser
from tests.support.tables import rest_table
from tests.support.waiting import wait_for

VIEWS = ["KEYS_ONLY", "NEW_IMAGE", "OLD_IMAGE", "NEW_AND_OLD_IMAGES"]


def keys_in(streams, arn):
    for shard in streams.describe_stream(StreamArn=arn)["StreamDescription"]["Shards"]:
        place = {"StreamArn": arn, "ShardId": shard["ShardId"], "ShardIteratorType": "TRIM_HORIZON"}
        page = streams.get_records(ShardIterator=streams.get_shard_iterator(**place)["ShardIterator"])
        yield from (record["dynamodb"]["Keys"]["id"]["S"] for record in page["Records"])


def test_each_write_during_a_change_of_view_is_in_one_stream(cluster):
    browser, client, streams = (
        Browser(cluster.url),
        cluster.client(),
        cluster.client(service="dynamodbstreams"),
    )
    browser.sign_in(cluster.username, cluster.password)
    stream = {"StreamEnabled": True, "StreamViewType": VIEWS[0]}
    written, numbers, stop = [], count(), threading.Event()
    with rest_table(cluster, id="S", StreamSpecification=stream) as table, ThreadPoolExecutor(4) as threads:

        def write():
            while not stop.is_set():
                client.put_item(TableName=table.name, Item={"id": {"S": (key := str(next(numbers)))}})
                written.append(key)

        writers = [threads.submit(write) for _ in range(4)]
        try:
            for old, new in pairwise(VIEWS):
                enough = len(written) + 10
                wait_for(lambda enough=enough: len(written) > enough)
                form = {"section": "stream", "stream-view": new, "stream-seen": json.dumps({"view": old})}
                assert browser.post(f"/tables/{table.name}/settings/", form).status_code == 302
        finally:
            stop.set()
        for writer in writers:
            writer.result()
        arns = [each["StreamArn"] for each in streams.list_streams(TableName=table.name)["Streams"]]
        assert len(arns) == len(VIEWS)
        wait_for(lambda: sorted(key for arn in arns for key in keys_in(streams, arn)) == sorted(written))


def test_of_saves_that_saw_the_same_only_one_is_made(cluster):
    browsers = [Browser(cluster.url) for _ in range(4)]
    for browser in browsers:
        browser.sign_in(cluster.username, cluster.password)
    with rest_table(cluster, id="S") as table, ThreadPoolExecutor(len(browsers)) as threads:

        def save(number):
            form = {"section": "ttl", "ttl-attribute": f"ends{number}", "ttl-seen": '{"attribute": null}'}
            return browsers[number].post(f"/tables/{table.name}/settings/", form).status_code

        statuses = list(threads.map(save, range(len(browsers))))
        assert sorted(statuses) == [200, 200, 200, 302]
        stored = cluster.client().describe_time_to_live(TableName=table.name)["TimeToLiveDescription"]
        assert stored["AttributeName"] == f"ends{statuses.index(302)}"
