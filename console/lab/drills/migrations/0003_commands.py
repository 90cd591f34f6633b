from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("drills", "0002_shared_life")]

    operations = [
        migrations.AddField(
            "run",
            "sandbox",
            models.BigIntegerField(default=0, db_default=0, help_text="That of its command, if it has one."),
        ),
        migrations.AddField(
            "run",
            "trail",
            models.BigIntegerField(null=True, help_text="Of the traffic that it watches, until it ends."),
        ),
        migrations.AddField(
            "run",
            "told",
            models.JSONField(
                null=True, help_text="What the runner of its command has said, and when it last did."
            ),
        ),
    ]
