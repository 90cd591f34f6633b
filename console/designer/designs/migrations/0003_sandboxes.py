from django.db import migrations, models

import console.common.sandboxed


class Migration(migrations.Migration):
    dependencies = [
        ("designs", "0002_loaded_samples"),
    ]

    operations = [
        migrations.AddField(
            model_name="saveddesign",
            name="sandbox",
            field=models.BigIntegerField(db_default=0, default=console.common.sandboxed.current_sandbox),
        ),
    ]
