from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="FlowReport",
            fields=[
                ("process", models.UUIDField(primary_key=True, serialize=False)),
                ("reported_at", models.DateTimeField()),
                ("document", models.JSONField()),
            ],
        ),
    ]
