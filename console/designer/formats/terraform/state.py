"""The resources of a state file, and of what `terraform show -json` prints for a state or a plan."""

import json
import re
from collections.abc import Iterator
from typing import Any

from console.common.files.errors import FileError
from console.designer.formats.members import as_list, as_map, member, objects
from console.designer.formats.stand_ins import gap
from console.designer.formats.terraform.instances import READ_TYPES, TABLE_TYPE, Instance, table_outputs
from storeengine.items.types import Document

_SUBJECT = "Terraform's JSON"
# A plan has these as unknown whenever they are not set, because AWS then fills them in.
_FILLED_IN = {
    *("read_capacity", "write_capacity", "stream_view_type", "hash_key", "range_key", "key_schema", "ttl"),
    *("point_in_time_recovery", "recovery_period_in_days", "server_side_encryption", "kms_key_arn", "mode"),
    *(
        "warm_throughput",
        "read_units_per_second",
        "write_units_per_second",
        "global_table_witness",
        "tags_all",
    ),
    *("on_demand_throughput", "max_read_request_units", "max_write_request_units", "suspended_state"),
    *("deletion_protection_enabled", "approximate_creation_date_time_precision", "region", "role_arn"),
    "global_secondary_index",
}
_INDEX = re.compile(r'\[(?:\d+|"(?:[^"\\]|\\.)*")\]')
# Every table on demand starts with this much, and AWS reports a provisioned one's capacity there.
_USUAL_WARMTH = {"read_units_per_second": 12_000, "write_units_per_second": 4_000}


def instances_in(document: Document) -> list[Instance]:
    if "encrypted_data" in document:
        raise FileError("The file is encrypted by OpenTofu. Import the output of `tofu show -json`.")
    if "modules" in document:
        raise FileError("The state is from Terraform 0.11 or earlier, which Ringside does not read.")
    if "planned_values" in document:
        found = list(_planned(document))
    elif "values" in document:
        found = list(_shown(member(document, "values", "root_module")))
    else:
        found = list(_stored(document))
    for each in found:
        _drop_usual_warmth(each.values)
    return found


def _is_read(resource: Document) -> bool:
    return resource.get("mode") == "managed" and str(resource.get("type")).startswith(READ_TYPES)


def _stored(document: Document) -> Iterator[Instance]:
    for resource in filter(_is_read, objects(document, "resources", _SUBJECT)):
        address = ".".join(str(resource[part]) for part in ("module", "type", "name") if part in resource)
        for each in objects(resource, "instances", address):
            if "deposed" not in each:
                index = f"[{json.dumps(each['index_key'])}]" if "index_key" in each else ""
                yield Instance(address + index, resource["type"], as_map(each.get("attributes")))


def _shown(module: Any) -> Iterator[Instance]:
    for each in filter(_is_read, objects(module, "resources", _SUBJECT)):
        if "deposed_key" not in each:
            yield Instance(str(each.get("address")), each["type"], as_map(each.get("values")))
    for child in objects(module, "child_modules", _SUBJECT):
        yield from _shown(child)


def _planned(plan: Document) -> Iterator[Instance]:
    """As they will be once it is applied."""
    changes = [each for each in objects(plan, "resource_changes", _SUBJECT) if "deposed" not in each]
    unknown = {str(each.get("address")): member(each, "change", "after_unknown") for each in changes}
    written = dict(_expressions(member(plan, "configuration", "root_module"), ""))
    found = list(_shown(member(plan, "planned_values", "root_module")))
    tables = {
        f"{each.address}.{name}": value
        for each in found
        if each.type == TABLE_TYPE
        for name, value in table_outputs(each.address, each.values.get("name")).items()
    }
    for each in found:
        expressions = written.get(_INDEX.sub("", each.address))
        values = _marked(each.values, as_map(unknown.get(each.address)), expressions, "")
        module = each.address.rpartition(f"{each.type}.")[0]
        for name in ("resource_arn", "table_name", "global_table_arn", "event_source_arn"):
            references = as_list(member(expressions, name, "references"))
            if name not in each.values and references and f"{module}{references[0]}" in tables:
                values[name] = tables[f"{module}{references[0]}"]
        yield Instance(each.address, each.type, values)


def _expressions(module: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for each in objects(module, "resources", _SUBJECT):
        yield f"{prefix}{each.get('address')}", each.get("expressions")
    for name, call in as_map(member(module, "module_calls")).items():
        yield from _expressions(member(call, "module"), f"{prefix}module.{name}.")


def _marked(value: Any, unknown: Any, expression: Any, name: str) -> Any:
    """With a stand-in for each value that the plan leaves open."""
    if unknown is True:
        references = as_list(member(expression, "references"))
        if name in _FILLED_IN and not references:
            return None
        source = str(references[0]) if references else name
        return gap(source.partition(".")[2] or name, f"{source} (known only after the plan is applied)")
    if isinstance(unknown, dict) and (isinstance(value, dict) or value is None):
        marked = {
            key: _marked(member(value, key), each, member(expression, key), key)
            for key, each in unknown.items()
        }
        return as_map(value) | marked
    if isinstance(unknown, list) and isinstance(value, list) and len(unknown) == len(value):
        # Several blocks of a kind are not in the order in which they were written.
        only = expression[0] if len(as_list(expression)) == 1 else None
        return [_marked(each, mark, only, name) for each, mark in zip(value, unknown, strict=True)]
    return value


def _drop_usual_warmth(table: Document) -> None:
    for owner in map(as_map, (table, *as_list(table.get("global_secondary_index")))):
        for warmth in map(as_map, as_list(owner.get("warm_throughput"))):
            for name, usual in _USUAL_WARMTH.items():
                if isinstance(warmth.get(name), int) and warmth[name] <= usual:
                    del warmth[name]
