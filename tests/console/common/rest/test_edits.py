import pytest

from console.common.rest.edits import StaleEditError, merged

SEEN = {"a": 1, "b": 1, "c": None}


@pytest.mark.parametrize(
    ("wanted", "now", "outcome"),
    [
        ({"a": 2, "b": 1}, {"a": 1, "b": 3, "c": 3, "d": 3}, {"a": 2, "b": 3, "c": 3, "d": 3}),
        ({"a": 2, "b": 1}, {"a": 1}, {"a": 2}),
        ({"b": 1}, {"a": 1, "b": 3}, {"b": 3}),
        ({"a": 2, "b": 1}, {"a": 2, "b": 1}, {"a": 2, "b": 1}),
    ],
    ids=["their changes stay", "their removal stays", "my removal", "a repeated save"],
)
def test_only_what_was_changed_is_saved(wanted, now, outcome):
    assert merged(SEEN, wanted, now) == outcome


@pytest.mark.parametrize(
    ("wanted", "now", "theirs"),
    [
        ({"a": 2, "b": 1}, {"a": 3, "b": 3}, {"a": 3}),
        ({"a": 2, "b": 1}, {"b": 1}, {"a": None}),
        ({"b": 1}, {"a": 3, "b": 1}, {"a": 3}),
        ({"a": 1, "b": 1, "c": 2}, {"a": 1, "b": 1, "c": 3}, {"c": 3}),
    ],
)
def test_two_changes_of_one_setting_are_refused(wanted, now, theirs):
    with pytest.raises(StaleEditError) as refusal:
        merged(SEEN, wanted, now)
    assert refusal.value.fields == {"theirs": theirs}


def test_a_script_that_says_nothing_of_what_it_saw_replaces_all_prices(admin_client):
    def put(**body):
        return admin_client.put("/api/v1/prices/", body, content_type="application/json")

    put(overrides={"storage": 1})
    refusal = put(overrides={"storage": 2}, seen={"storage": None})
    assert (refusal.status_code, refusal.json()["theirs"]) == (409, {"storage": 1})
    assert put(overrides={}, seen=[]).status_code == 400
    assert put(overrides={}).json()["overrides"] == {}
