from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from citedrag.workspaces.commands import RefusingCommand


class Command(RefusingCommand):
    help = "Bring a backup into an empty installation, embedded or external."
    needs_migrations = False  # the archive brings its own tables, and the next start migrates them

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, help="an archive written by `citedrag backup`")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        from citedrag.server.backup.restore import restore

        restored = restore(path.expanduser())
        self.stdout.write(f"Restored the database and {restored.files} files as of {restored.created_at}.")
        if not restored.same_key:
            self.stdout.write(
                "The secret key here is not the backup's, so saved API keys must be entered again. To keep them, "
                "put the old key in place and run `citedrag doctor --accept-key`."
            )
        self.stdout.write("Start it with `citedrag serve`.")
