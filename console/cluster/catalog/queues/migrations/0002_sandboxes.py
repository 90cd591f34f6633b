from django.db import migrations, models

import console.common.sandboxed


class Migration(migrations.Migration):
    dependencies = [
        ("queues", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="queueentry",
            name="region",
            field=models.CharField(
                db_default="", default="", help_text="Empty for the home Region.", max_length=64
            ),
        ),
        migrations.AddField(
            model_name="queueentry",
            name="sandbox",
            field=models.BigIntegerField(db_default=0, default=console.common.sandboxed.current_sandbox),
        ),
        migrations.AlterField(
            model_name="queueentry",
            name="name",
            field=models.CharField(db_collation="C", max_length=80),
        ),
        migrations.AddConstraint(
            model_name="queueentry",
            constraint=models.UniqueConstraint(
                fields=("sandbox", "region", "name"), name="one_queue_per_name"
            ),
        ),
    ]
