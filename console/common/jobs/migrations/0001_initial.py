from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def install_pgmq(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Install PGMQ as plain SQL, which needs no extension on the server."""
    from pgmq.install import get_embedded_install_sql

    with schema_editor.connection.cursor() as cursor:
        cursor.execute("SELECT to_regclass('pgmq.meta') IS NULL")
        if cursor.fetchone() == (True,):
            cursor.execute(get_embedded_install_sql())


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.RunPython(install_pgmq, migrations.RunPython.noop),
        migrations.RunSQL("SELECT pgmq.create('ringside')", "SELECT pgmq.drop_queue('ringside')"),
    ]
