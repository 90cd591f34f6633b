import pytest
from playwright.sync_api import expect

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
