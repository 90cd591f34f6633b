"""The resources that the module terraform-aws-modules/dynamodb-table makes of its inputs, as of version 5."""

import re
from collections.abc import Iterator
from typing import Any

from console.designer.formats.members import as_map, present
from console.designer.formats.notes import Notes
from console.designer.formats.stand_ins import StandIn
from console.designer.formats.terraform.functions import ON_TEXT
from console.designer.formats.terraform.instances import TABLE_TYPE, Arguments, Instance, table_outputs
from storeengine.items.types import Document

SOURCE = re.compile(
    r"terraform-aws-modules/(dynamodb-table/aws|terraform-aws-dynamodb-table)(\.git)?/*(\?|$)"
)

_SAME = (
    *(
        "name",
        "hash_key",
        "range_key",
        "read_capacity",
        "write_capacity",
        "stream_enabled",
        "stream_view_type",
    ),
    *("table_class", "deletion_protection_enabled", "region", "on_demand_throughput", "warm_throughput"),
    *("global_table_witness", "import_table", "default_tags"),
)
_RENAMED = {
    "attribute": "attributes",
    "global_secondary_index": "global_secondary_indexes",
    "local_secondary_index": "local_secondary_indexes",
    "replica": "replica_regions",
}
_OUTPUTS = ("id", "arn", "stream_arn")
_OF_NO_EFFECT = (
    "timeouts",
    "ignore_changes_global_secondary_index",
    *(f"dynamodb_table_{n}" for n in _OUTPUTS),
)
_TRACKING = {"target_value": 70, "scale_in_cooldown": 0, "scale_out_cooldown": 0}


def outputs(address: str, inputs: Document) -> Document:
    return {
        f"dynamodb_table_{name}": each for name, each in table_outputs(address, inputs.get("name")).items()
    }


def instances(address: str, given: Document, notes: Notes) -> Iterator[Instance]:
    inputs = Arguments(given, notes)
    if isinstance(create := inputs.take("create_table"), StandIn):
        notes.add(f"create_table depends on {create.cause}, so the table is imported.")
    elif create in (False, "false"):
        notes.add("create_table is false, so it is left out.")
        return
    table = inputs.renamed(**{name: name for name in _SAME}, **_RENAMED)
    tags = inputs.take("tags")
    table |= present(
        billing_mode=inputs.take("billing_mode") or "PAY_PER_REQUEST",
        tags=tags if isinstance(tags, StandIn) else as_map(tags) | present(Name=table.get("name")),
        ttl=inputs.renamed(enabled="ttl_enabled", attribute_name="ttl_attribute_name"),
        point_in_time_recovery=inputs.renamed(
            enabled="point_in_time_recovery_enabled",
            recovery_period_in_days="point_in_time_recovery_period_in_days",
        ),
        server_side_encryption=inputs.renamed(
            enabled="server_side_encryption_enabled", kms_key_arn="server_side_encryption_kms_key_arn"
        ),
    )
    yield Instance(address, TABLE_TYPE, table)
    place = present(region=table.get("region"))
    if policy := inputs.take("resource_policy"):
        arn = table_outputs(address, table.get("name"))["arn"]
        if isinstance(policy, str) and not isinstance(policy, StandIn):
            policy = ON_TEXT["replace"](policy, "__DYNAMODB_TABLE_ARN__", arn)
        yield Instance(
            address, "aws_dynamodb_resource_policy", {"resource_arn": arn, "policy": policy} | place
        )
    scaling = inputs.renamed(
        **{name: f"autoscaling_{name}" for name in ("read", "write", "indexes", "defaults")}
    )
    if inputs.is_on("autoscaling_enabled"):
        yield from _scaling(address, table, scaling, notes)
    inputs.warn_of_the_rest(_OF_NO_EFFECT)


def _scaling(address: str, table: Document, given: Document, notes: Notes) -> Iterator[Instance]:
    def known(name: str, value: Any) -> Document:
        if isinstance(value, StandIn):
            notes.stood_in(f"autoscaling_{name}", value, None)
        return as_map(value)

    defaults = _TRACKING | known("defaults", given.get("defaults"))

    def scaled(index: str, side: str, least: Any, most: Any, settings: Document) -> Iterator[Instance]:
        place = {
            "resource_id": f"table/{table.get('name')}{index and f'/index/{index}'}",
            "scalable_dimension": f"dynamodb:{'index' if index else 'table'}:{side.title()}CapacityUnits",
            "region": table.get("region"),
        }
        tracking = {name: (defaults | settings)[name] for name in _TRACKING}
        yield Instance(
            address, "aws_appautoscaling_target", place | {"min_capacity": least, "max_capacity": most}
        )
        yield Instance(
            address,
            "aws_appautoscaling_policy",
            place | {"target_tracking_scaling_policy_configuration": tracking},
        )

    for side in ("read", "write"):
        if own := known(side, given.get(side)):
            yield from scaled("", side, table.get(f"{side}_capacity"), own.get("max_capacity"), own)
        for index, each in known("indexes", given.get("indexes")).items():
            if own := known(f"indexes.{index}", each):
                yield from scaled(
                    index, side, own.get(f"{side}_min_capacity"), own.get(f"{side}_max_capacity"), own
                )
