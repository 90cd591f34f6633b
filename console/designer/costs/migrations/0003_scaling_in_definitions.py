import json
from typing import Any

from django.db import migrations


def move_policies(apps: Any, schema_editor: Any) -> None:
    entries = apps.get_model("tables", "CatalogEntry")._base_manager
    policies = apps.get_model("costs", "ScalingPolicy")._base_manager
    for entry in entries.filter(id__in=policies.values("table_id")):
        definition = json.loads(entry.definition)
        names = {0: "", **{index["serial"]: index["name"] for index in definition.get("indexes", ())}}
        targets = [
            {
                "index": names[policy.serial],
                "direction": policy.direction,
                "min_units": policy.min_units,
                "max_units": policy.max_units,
                "created_at": policy.watching_from,
                "watching_from": policy.watching_from,
                "tracking": {"target_percent": policy.target_percent, "created_at": policy.watching_from},
                "time_scale": policy.time_scale,
            }
            for policy in policies.filter(table_id=entry.id, serial__in=names)
        ]
        if targets and definition.get("throughput"):
            definition["scaling"] = sorted(targets, key=lambda one: (one["index"], one["direction"]))
            changed = {"definition": json.dumps(definition), "revision": entry.revision + 1}
            entries.filter(id=entry.id).update(is_scaled=True, **changed)
    # PostgreSQL drops no foreign key while checks of it are pending.
    schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [("costs", "0002_delete_verification"), ("tables", "0011_is_scaled")]

    operations = [
        migrations.RunPython(move_policies, migrations.RunPython.noop),
        migrations.DeleteModel("ScalingPolicy"),
    ]
