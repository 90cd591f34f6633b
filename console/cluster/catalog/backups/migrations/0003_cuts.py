from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("backups", "0002_obstacles")]

    operations = [
        # A backup that is under way has rows from no cut. An empty one makes it start again.
        migrations.AddField(
            model_name="backupentry",
            name="cut",
            field=models.BinaryField(default=b"", null=True),
            preserve_default=False,
        ),
    ]
