from django.db import migrations


def set_up(apps, schema_editor):
    from runs.checkpoints import Saver

    Saver().setup()


class Migration(migrations.Migration):
    """LangGraph migrates its own tables. Add a migration like this one whenever a new version of it has more to do."""

    atomic = False  # it builds indexes concurrently
    dependencies = [("runs", "0001_initial")]
    operations = [migrations.RunPython(set_up, migrations.RunPython.noop)]
