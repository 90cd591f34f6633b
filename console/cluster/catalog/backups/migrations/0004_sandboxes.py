from django.db import migrations, models

import console.common.sandboxed


class Migration(migrations.Migration):
    dependencies = [
        ("backups", "0003_cuts"),
    ]

    operations = [
        migrations.AddField(
            model_name="backupentry",
            name="sandbox",
            field=models.BigIntegerField(db_default=0, default=console.common.sandboxed.current_sandbox),
        ),
    ]
