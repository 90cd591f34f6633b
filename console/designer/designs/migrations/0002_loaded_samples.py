import json

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models


def mark_deployed_tables(apps: Apps, schema_editor: object) -> None:
    """A table that a design names may have been deployed, and lost samples since."""
    documents = apps.get_model("designs", "SavedDesign").objects.values_list("document", flat=True)
    names = {table["name"] for each in documents.iterator(10) for table in json.loads(each)["tables"]}
    for table_id, name in apps.get_model("tables", "CatalogEntry").objects.values_list("id", "name"):
        if name in names:
            apps.get_model("designs", "LoadedSamples").objects.create(table_id=table_id, digests=None)


class Migration(migrations.Migration):
    dependencies = [("designs", "0001_initial"), ("tables", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="LoadedSamples",
            fields=[
                (
                    "table",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="tables.catalogentry",
                    ),
                ),
                ("digests", models.JSONField(help_text="Of their keys. Null: any sample.", null=True)),
            ],
            options={"verbose_name_plural": "loaded samples"},
        ),
        migrations.RunPython(mark_deployed_tables, migrations.RunPython.noop),
    ]
