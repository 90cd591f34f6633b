import json
from typing import Any

from django.db import migrations, models


def fill(apps: Any, _: Any) -> None:
    entries = apps.get_model("tables", "CatalogEntry").objects
    for entry_id, text in entries.values_list("id", "definition"):
        definition = json.loads(text)
        entries.filter(id=entry_id).update(
            is_leaderless=definition.get("replication") is not None,
            is_restoring=(definition.get("origin") or {}).get("in_progress", False),
            has_ttl=definition.get("ttl_attribute") is not None,
            builds_index=any(index.get("state") == "building" for index in definition.get("indexes", ())),
        )


class Migration(migrations.Migration):
    dependencies = [("tables", "0004_deleted_tables")]

    operations = [
        *(
            migrations.AddField("catalogentry", name, models.BooleanField(default=False, db_default=False))
            for name in ("is_leaderless", "is_restoring", "has_ttl", "builds_index")
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
