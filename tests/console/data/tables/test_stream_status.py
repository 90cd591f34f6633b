from dataclasses import replace

from console.cluster.catalog.tables import entries
from storeengine.items.schema import KeyAttribute, KeySchema, TableDefinition
from storeengine.operations.streams.shards import stream_status
from storeengine.operations.tables.settings import with_settings

ON = {"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"}
OFF = {"StreamEnabled": False}


def statuses():
    (table,) = entries.load("orders")
    return [stream_status(table, stream) for stream in table.definition.streams]


def switch(specification):
    request = {"StreamSpecification": specification}
    return entries.update("orders", lambda table: with_settings(table.definition, request, 1, is_new=False))


def retire_first(table):
    first, *rest = table.definition.streams
    return replace(table.definition, streams=(replace(first, deleting=True), *rest))


def test_a_stream_keeps_its_status_while_other_changes_are_committed(db):
    entries.create(TableDefinition("orders", KeySchema(KeyAttribute("pk", "S"))))
    entries.mark_committed(switch(ON))
    entries.mark_committed(switch(OFF))
    pending = switch(ON)
    assert statuses() == ["DISABLED", "ENABLING"]
    entries.mark_committed(pending)
    pending = entries.update("orders", retire_first)
    assert statuses()[1] == "ENABLED"
    entries.mark_committed(pending)
    pending = switch(OFF)
    assert statuses() == ["DISABLING"]
    entries.mark_committed(pending)
    assert statuses() == ["DISABLED"]
