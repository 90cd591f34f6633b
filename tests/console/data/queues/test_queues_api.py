import uuid

import pytest

from tests.support.waiting import wait_for


@pytest.fixture
def name(cluster):
    """Every queue whose name starts with it is deleted afterwards."""
    name = uuid.uuid4().hex
    yield name
    for queue in listed(cluster, name):
        cluster.rest("DELETE", f"queues/{queue}/")


def listed(cluster, prefix):
    return {one["name"]: one for one in cluster.rest("GET", f"queues/?prefix={prefix}")[1]["results"]}


def post(cluster, path, **body):
    status, reply = cluster.rest("POST", f"queues/{path}", body)
    assert status < 300, reply
    return reply


def peek(cluster, name):
    return cluster.rest("GET", f"queues/{name}/messages/")[1]["messages"]


def test_peeking_receives_nothing_and_a_purge_takes_every_state(cluster, name):
    sqs, url = cluster.client(service="sqs"), post(cluster, "", name=name, visibility_s=600)["url"]
    attributes = {"raw": {"DataType": "Binary", "BinaryValue": "AP8="}}
    sent = post(cluster, f"{name}/messages/", body=" é\n", attributes=attributes)
    for _ in range(2):
        (seen,) = peek(cluster, name)
        assert (seen["id"], seen["body"], seen["attributes"]) == (sent["id"], " é\n", attributes)
        assert (seen["state"], seen["receive_count"]) == ("waiting", 0)

    assert sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20)["Messages"][0]["MessageId"] == sent["id"]
    post(cluster, f"{name}/messages/", body="later", delay_s=900)
    assert sorted(one["state"] for one in peek(cluster, name)) == ["delayed", "in_flight"]
    counts = {"waiting": 0, "in_flight": 1, "delayed": 1, "unreachable_ranges": 0}
    wait_for(lambda: listed(cluster, name)[name]["counts"] == counts)
    post(cluster, f"{name}/purge/")
    assert peek(cluster, name) == []


def test_a_dead_letter_queue_is_made_counted_redriven_and_missed(cluster, name):
    dead = f"{name}-dead"
    policy = {"queue": dead, "max_receives": 1}
    queue = post(cluster, "", name=name, visibility_s=0, dead_letters=policy, create_dead_letter_queue=True)
    assert (queue["dead_letters"], queue["dead"]) == (policy, 0)
    assert listed(cluster, name)[dead]["sources"] == [name]
    post(cluster, f"{name}/messages/", body="poison")
    sqs = cluster.client(service="sqs")
    wait_for(lambda: sqs.receive_message(QueueUrl=queue["url"]) and listed(cluster, name)[name]["dead"])
    assert [one["dead_letter_source"] for one in peek(cluster, dead)] == [name]

    assert post(cluster, f"{dead}/redrive/", only_from="another") == {"moved": 0}
    assert post(cluster, f"{dead}/redrive/") == {"moved": 1}
    assert [(one["body"], one["receive_count"]) for one in peek(cluster, name)] == [("poison", 0)]

    assert cluster.rest("DELETE", f"queues/{dead}/")[0] == 204
    _, queue = cluster.rest("PATCH", f"queues/{name}/", {"delay_s": 5})
    assert (queue["delay_s"], queue["visibility_s"], queue["dead_letters"]) == (5, 0, policy)
    assert (queue["dead"], queue["dead_letter_queue_missing"]) == (None, True)
    assert cluster.rest("PATCH", f"queues/{name}/", {"dead_letters": None})[1]["dead_letters"] is None


def test_refusals_name_their_cause_and_write_nothing(cluster, name):
    post(cluster, "", name=name, max_message_bytes=1024)
    new, send = f"{name}-new", f"{name}/messages/"
    both = {"dead_letters": {"queue": f"{name}-dead"}, "create_dead_letter_queue": True}
    for path, body, status, cause in [
        ("", {"name": name, **both}, 409, "already exists"),
        ("", {"name": f"{name}.fifo", **both}, 400, "same type"),
        ("", {"name": new, "delay_s": 901, **both}, 400, "delay_s"),
        ("", {"name": new, "dead_letters": both["dead_letters"]}, 400, "does not exist"),
        ("", {"name": new, **both, "dead_letters": {"queue": new}}, 400, "its own"),
        ("", {"name": new, "dead_letters": "text"}, 400, "dead_letters"),
        ("", {"name": new, "create_dead_letter_queue": True}, 400, "needs dead_letters"),
        (send, {"body": ""}, 400, "body"),
        (send, {"body": "\x01"}, 400, "#x1"),
        (send, {"body": "é" * 513}, 400, "1024"),
        (send, {"body": "x", "attributes": {"a": "b"}}, 400, "attribute"),
        (f"{new}/messages/", {"body": "x"}, 404, new),
        (f"{name}/redrive/", {"to": name}, 400, "itself"),
        (f"{name}/redrive/", {"to": new}, 404, new),
        (f"{name}/purge/", {"only": "some"}, 400, "only"),
    ]:
        got, reply = cluster.rest("POST", f"queues/{path}", body)
        assert (got, cause in str(reply)) == (status, True), (body, reply)
    assert cluster.rest("GET", f"queues/{send}?limit=101")[0] == 400
    assert (list(listed(cluster, name)), peek(cluster, name)) == ([name], [])


def test_the_allowed_sources_are_changed_from_what_was_seen(cluster):
    allowed = {"permission": "byQueue", "queues": ["mail"]}
    queue = cluster.rest("POST", "queues/", {"name": "choosy", "allowed_sources": allowed})[1]
    change = {"allowed_sources": None, "seen": {"allowed_sources": queue["allowed_sources"]}}
    status, changed = cluster.rest("PATCH", "queues/choosy/", change)
    cluster.rest("DELETE", "queues/choosy/")
    assert (queue["allowed_sources"], status, changed["allowed_sources"]) == (allowed, 200, None)
