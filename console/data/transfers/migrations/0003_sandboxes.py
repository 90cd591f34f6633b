from django.db import migrations, models

import console.common.sandboxed


class Migration(migrations.Migration):
    dependencies = [
        ("transfers", "0002_transfer_question"),
    ]

    operations = [
        migrations.AddField(
            model_name="transfer",
            name="sandbox",
            field=models.BigIntegerField(db_default=0, default=console.common.sandboxed.current_sandbox),
        ),
    ]
