from django.db import migrations, models

import console.common.sandboxed


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_enabled"),
    ]

    operations = [
        migrations.AddField(
            model_name="accesskey",
            name="sandbox",
            field=models.BigIntegerField(db_default=0, default=console.common.sandboxed.current_sandbox),
        ),
        migrations.AddField(
            model_name="token",
            name="sandbox",
            field=models.BigIntegerField(db_default=0, default=console.common.sandboxed.current_sandbox),
        ),
    ]
