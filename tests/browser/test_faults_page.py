from playwright.sync_api import expect

from tests.support.faults import in_force


def test_set_a_fault_see_it_in_the_banner_and_heal(cluster, sign_in):
    page = sign_in(cluster, "/faults/?kind=delay&node=n2")
    # The cluster is shared, and a delay this small harms nobody.
    page.get_by_label("Delay", exact=True).fill("1")
    expect(page.locator("#fault-preview")).to_contain_text("Every range keeps a majority.")
    page.get_by_role("button", name="Set fault").click()
    expect(page.get_by_role("region", name="Faults in force")).to_contain_text("Delay of n2 (1 ms)")

    page.get_by_role("button", name="Heal everything").click()
    expect(page.get_by_role("region", name="Earlier faults")).to_contain_text("Delay of n2 (1 ms)")
    assert in_force(cluster) == []


def test_a_setting_that_is_on_or_off_is_sent_as_such(cluster, sign_in):
    page = sign_in(cluster, "/faults/?kind=corrupt&node=n2")
    with page.expect_request(lambda request: "silent" in (request.post_data or "")) as preview:
        page.get_by_label("Silent").check()
    assert preview.value.post_data_json.items() >= {"kind": "corrupt", "node": "n2", "silent": True}.items()
    assert preview.value.response().json()["description"] == "corruption of n2 (silent)"


def test_a_fault_is_aimed_at_a_linked_pattern_and_a_typed_queue(cluster, sign_in):
    page = sign_in(cluster, "/faults/?kind=reorder&pattern=0123456789abcdef&operations=SendMessage")
    page.get_by_label("Queue", exact=True).fill("jobs")
    page.get_by_label("Skip", exact=True).fill("2")
    with page.expect_response(lambda reply: reply.url.endswith("/faults/") and reply.status == 201) as made:
        page.get_by_role("button", name="Set fault").click()
    fault = made.value.json()
    assert cluster.rest("DELETE", f"faults/{fault['id']}/")[0] == 204
    assert (
        fault["description"]
        == "reorder fault on SendMessage of queue jobs (pattern 0123456789abcdef, skip 2)"
    )
