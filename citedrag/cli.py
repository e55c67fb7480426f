"""The `citedrag` command: Django's commands, each given the database, models and workers that it needs."""

import os
import sys

from citedrag import home
from citedrag.errors import Refusal


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "citedrag.settings"
    try:
        home.prepare(home.locate())
        from django.core.management import execute_from_command_line

        from citedrag.postgres.embedded import EmbeddedPostgres

        with EmbeddedPostgres(home.locate()):
            if sys.argv[1:2] not in (["makemigrations"], ["migrate"], ["check"]):
                execute_from_command_line(["citedrag", "migrate", "-v0"])
            execute_from_command_line(["citedrag", *sys.argv[1:]])
    except Refusal as refusal:
        sys.exit(str(refusal))
