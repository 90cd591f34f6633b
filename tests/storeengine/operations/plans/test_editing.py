import pytest

from storeengine.errors import ConditionFailedError, ValidationError
from tests.support.dynamodb import key

SAVED = key("a") | {"set": {"NS": ["1", "2"]}}
OTHER = key("a") | {"v": {"S": "other"}}


@pytest.fixture
async def edit(backend):
    await backend.operations.replace_if_unchanged("simple", key("a"), None, SAVED)
    return lambda *arguments: backend.operations.replace_if_unchanged("simple", *arguments)


async def test_equal_item_is_replaced_then_deleted(edit, call):
    await edit(key("a"), key("a") | {"set": {"NS": ["2.0", "1"]}}, OTHER)
    assert (await call("Scan", TableName="simple"))["Items"] == [OTHER]
    await edit(key("a"), OTHER, None)
    assert (await call("Scan", TableName="simple"))["Items"] == []


@pytest.mark.parametrize("expected", [None, OTHER, key("a")])
async def test_conflict_shows_the_current_item(backend, edit, expected):
    with pytest.raises(ConditionFailedError) as caught:
        await edit(key("a"), expected, OTHER)
    assert caught.value.fields == {"Item": SAVED}
    assert backend.writes == 1


async def test_deleted_item_is_a_conflict(edit):
    with pytest.raises(ConditionFailedError) as caught:
        await edit(key("b"), key("b"), key("b"))
    assert caught.value.fields == {}


async def test_key_cannot_be_edited(edit):
    with pytest.raises(ValidationError, match="key cannot be changed"):
        await edit(key("a"), SAVED, SAVED | key("b"))
