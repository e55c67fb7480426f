from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import connection
from django.utils import timezone

from citedrag import environment, home
from citedrag.server import keys
from citedrag.server.models import Installation
from citedrag.workspaces.commands import RefusingCommand


class Command(RefusingCommand):
    help = "Write the database and files to one archive. The app can stay in use."
    needs_migrations = False  # a backup taken before an upgrade must not be the thing that upgrades

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", nargs="?", type=Path, default=Path(), help="a file, or a folder (default: here)")
        parser.add_argument("--with-key", action="store_true", help="put the secret key in the archive too")

    def handle(self, *args: Any, path: Path, with_key: bool, **options: Any) -> None:
        from citedrag.server.backup.create import back_up

        if Installation._meta.db_table not in connection.introspection.table_names():
            raise CommandError("There is nothing here to back up; check CITEDRAG_HOME and DATABASE_URL.")
        if with_key:
            keys.check()
        path = path.expanduser().resolve()
        if path.is_dir():
            path /= f"citedrag-{timezone.localtime():%Y%m%d-%H%M%S}.zip"
        summary = back_up(path, with_key)
        self.stdout.write(f"Wrote {path}: the database and {summary.files} files, {path.stat().st_size / 1e6:.1f} MB.")
        self.stdout.write(self._about_the_key(with_key))
        if summary.missing or summary.damaged:
            raise CommandError(
                f"The archive is incomplete: in storage, {len(summary.missing)} files are missing and "
                f"{len(summary.damaged)} are damaged. `citedrag doctor --verify-files` names them."
            )

    def _about_the_key(self, included: bool) -> str:
        if included:
            return "The secret key is in the archive: whoever has the archive can read the saved API keys."
        in_environment = environment.text("CITEDRAG_SECRET_KEY")
        place = "CITEDRAG_SECRET_KEY" if in_environment else settings.HOME / home.SECRET_KEY_FILE
        return (
            f"The secret key is not in the archive. Keep a copy of {place} somewhere else: "
            "without it, saved API keys must be entered again after a restore."
        )
