from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cluster", "0007_disks"),
    ]

    operations = [
        migrations.AddField(
            model_name="event",
            name="sandbox",
            field=models.BigIntegerField(db_index=True, help_text="Null if it concerns them all.", null=True),
        ),
        migrations.AddField(
            model_name="fault",
            name="sandbox",
            field=models.BigIntegerField(db_default=0, default=0, help_text="For `SANDBOX_KINDS` only."),
        ),
        migrations.RunSQL(
            "UPDATE cluster_event SET sandbox = 0 WHERE kind IN ('table', 'queue')", migrations.RunSQL.noop
        ),
    ]
