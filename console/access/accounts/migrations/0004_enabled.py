from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_key_limits")]

    operations = [
        migrations.AddField(
            model_name=name, name="enabled", field=models.BooleanField(db_default=True, default=True)
        )
        for name in ("accesskey", "token")
    ]
