import pytest
from playwright.sync_api import expect

from tests.support.waiting import wait_for

BODY = "<b>é</b> & more"


@pytest.mark.long
def test_a_message_is_sent_dies_is_redriven_and_purged(cluster, sign_in):
    sqs = cluster.client(service="sqs")
    page = sign_in(cluster, "/queues/")
    dialog = page.get_by_role("dialog")

    def act(button, confirm, fields=()):
        page.get_by_role("button", name=button).click()
        for label, text in dict(fields).items():
            dialog.get_by_label(label).fill(text)
        dialog.get_by_role("button", name=confirm).click()
        expect(dialog).to_have_count(0)

    def expect_counts(*counts):
        expect(page.locator("#counts dd")).to_contain_text(list(map(str, counts)))

    fields = {"Name": "mail", "Dead-letter queue": "mail-dead", "Receives allowed": "1"}
    act("New queue", "Create", fields)
    act("Send a message", "Send", {"Body": BODY})
    expect(page.locator("#letters tbody summary")).to_have_text(BODY)
    expect_counts(1, 0, 0, 0)

    url = page.locator("#url").inner_text()
    (got,) = sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20, VisibilityTimeout=600)["Messages"]
    expect_counts(0, 1, 0, 0)
    sqs.change_message_visibility(QueueUrl=url, ReceiptHandle=got["ReceiptHandle"], VisibilityTimeout=0)
    assert "Messages" not in sqs.receive_message(QueueUrl=url, WaitTimeSeconds=1)
    expect_counts(0, 0, 0, 1)

    act("Redrive", "Redrive")
    expect_counts(1, 0, 0, 0)
    act("Purge", "Purge", {"to confirm": "mail"})
    expect(page.locator("#letters")).to_contain_text("No messages")
    act("Delete", "Delete", {"to confirm": "mail"})
    expect(page.get_by_role("rowheader", name="mail-dead")).to_be_visible()
    expect(page.get_by_role("rowheader", name="mail", exact=True)).to_have_count(0)
    sqs.delete_queue(QueueUrl=f"{url}-dead")


def test_the_middle_queue_of_a_chain_redrives_either_way(cluster, sign_in):
    sqs, urls = cluster.client(service="sqs"), {}
    for name, target in (("last", None), ("middle", "last"), ("first", "middle")):
        policy = {"dead_letters": {"queue": target, "max_receives": 1}} if target else {}
        urls[name] = cluster.rest("POST", "queues/", {"name": name, "visibility_s": 0, **policy})[1]["url"]

    def waiting():
        return [cluster.rest("GET", f"queues/{name}/")[1]["counts"]["waiting"] for name in reversed(urls)]

    for name, counts in (("middle", [0, 0, 1]), ("first", [0, 1, 1])):
        sqs.send_message(QueueUrl=urls[name], MessageBody=name)
        wait_for(lambda url=urls[name], due=counts: sqs.receive_message(QueueUrl=url) and waiting() == due)

    page = sign_in(cluster, "/queues/middle/")
    for way, counts in (("come back", [0, 2, 0]), ("move out", [1, 1, 0])):
        page.get_by_role("button", name="Redrive").click()
        page.get_by_role("radio", name=way).check()
        page.get_by_role("dialog").get_by_role("button", name="Redrive").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert waiting() == counts
    page.close()
    for url in urls.values():
        sqs.delete_queue(QueueUrl=url)


@pytest.mark.long
def test_a_fifo_queue_is_made_sent_to_and_shows_its_blocked_group(cluster, sign_in):
    sqs, page = cluster.client(service="sqs"), sign_in(cluster, "/queues/")
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="New queue").click()
    dialog.get_by_label("Name").fill("orders.fifo")
    dialog.get_by_label("tell repeats by their body").check()
    dialog.get_by_role("button", name="Create").click()
    for toast in ("Sent.", "dropped it"):
        page.get_by_role("button", name="Send a message").click()
        dialog.get_by_label("Body", exact=True).fill(BODY)
        dialog.get_by_label("Group").fill("<i>")
        dialog.get_by_role("button", name="Send").click()
        expect(page.get_by_text(toast)).to_be_visible()
    url = page.locator("#url").inner_text()
    assert sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20, VisibilityTimeout=600)["Messages"]
    sqs.set_queue_attributes(QueueUrl=url, Attributes={"KmsMasterKeyId": "alias/mine"})
    expect(page.locator("#groups tbody tr")).to_contain_text("<i>Blocked")
    expect(page.locator("#settings")).to_contain_text("Recorded, not enforcedKmsMasterKeyId: alias/mine")
    page.close()
    sqs.delete_queue(QueueUrl=url)
