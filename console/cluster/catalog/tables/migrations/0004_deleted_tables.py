import json

from django.apps.registry import Apps
from django.db import migrations, models


def finish_dropping_streams(apps: Apps, _: object) -> None:
    """A deletion that is under way has dropped the table's streams from some ranges already."""
    for entry in apps.get_model("tables", "CatalogEntry").objects.filter(deleting=True):
        definition = json.loads(entry.definition)
        for stream in definition.get("streams", []):
            stream["deleting"] = True
        entry.definition = json.dumps(definition)
        entry.save()


class Migration(migrations.Migration):
    dependencies = [("tables", "0003_fewest_copies")]

    operations = [
        migrations.CreateModel(
            name="DeletedTable",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("name", models.CharField(db_index=True, max_length=255)),
                ("uuid", models.UUIDField()),
                ("definition", models.TextField()),
            ],
        ),
        migrations.RunPython(finish_dropping_streams, migrations.RunPython.noop),
    ]
