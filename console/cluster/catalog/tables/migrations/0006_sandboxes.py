from django.db import migrations, models

import console.common.sandboxed


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0005_columns_for_jobs"),
    ]

    operations = [
        migrations.AddField(
            model_name="catalogentry",
            name="region",
            field=models.CharField(
                db_default="", default="", help_text="Empty for the home Region.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="catalogentry",
            name="sandbox",
            field=models.BigIntegerField(db_default=0, default=console.common.sandboxed.current_sandbox),
        ),
        migrations.AddField(
            model_name="deletedtable",
            name="sandbox",
            field=models.BigIntegerField(db_default=0, default=console.common.sandboxed.current_sandbox),
        ),
        migrations.AlterField(
            model_name="catalogentry",
            name="name",
            field=models.CharField(db_collation="C", max_length=255),
        ),
        migrations.AddConstraint(
            model_name="catalogentry",
            constraint=models.UniqueConstraint(
                fields=("sandbox", "region", "name"), name="one_table_per_name"
            ),
        ),
    ]
