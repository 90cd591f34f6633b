from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("queues", "0003_regions"),
    ]

    operations = [
        migrations.AddField(
            model_name="queueentry",
            name="moves",
            field=models.JSONField(default=list, help_text="Its latest move tasks, newest first."),
        ),
    ]
