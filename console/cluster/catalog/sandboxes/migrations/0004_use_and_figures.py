import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sandboxes", "0003_saves_and_resets"),
    ]

    operations = [
        migrations.AddField(
            model_name="sandbox",
            name="idle_s",
            field=models.PositiveIntegerField(default=86400, help_text="It expires if unused this long."),
        ),
        migrations.AddField(
            model_name="sandbox",
            name="used_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
    ]
