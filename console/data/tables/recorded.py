"""The settings that a table keeps for AWS clients to read back, and that Ringside does not act on."""

import json
from dataclasses import dataclass

from storeengine.items.schema import TableDefinition
from storeengine.operations.requests.arns import stream_label
from storeengine.operations.tables.insights import enabled_insights
from storeengine.operations.tables.scaling import live_targets


@dataclass(frozen=True, slots=True)
class Recorded:
    name: str
    value: str
    is_document: bool = False


def recorded_settings(table: TableDefinition) -> list[Recorded]:
    found = [Recorded("Encryption key", table.kms_key)] if table.kms_key else []
    for index, insights in enabled_insights(table).items():
        found.append(Recorded(f"Contributor Insights of {index or 'the table'}", insights.mode))
    for target in live_targets(table):
        if tracking := target.tracking:
            cooldowns = (("out", tracking.out_cooldown_s), ("in", tracking.in_cooldown_s))
            if words := ", ".join(
                f"{seconds} s after scaling {way}" for way, seconds in cooldowns if seconds
            ):
                found.append(
                    Recorded(f"Cooldowns of {target.index or 'the table'}, {target.direction}s", words)
                )
    subjects = {0: "the table", **{one.serial: f"the stream {stream_label(one)}" for one in table.streams}}
    for policy in table.policies:
        if policy.serial in subjects:
            text = json.dumps(json.loads(policy.document), indent=2, ensure_ascii=False)
            found.append(Recorded(f"Resource policy of {subjects[policy.serial]}", text, is_document=True))
    return found
