import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from citedrag.errors import Refusal
from citedrag.workspaces.models import Workspace
from sources import files
from sources.connectors.bibliography import Bibliography
from sources.imports import origins
from sources.imports.commands import ImportCommand
from sources.imports.listing import Selection
from sources.models import Source


class Command(ImportCommand):
    help = "Import BibTeX, RIS or CSL-JSON files, or zips of them, with their attachments."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("paths", nargs="+", type=Path, metavar="FILE")
        parser.add_argument(
            "--files", type=Path, metavar="FOLDER", help="where attachments may be read; default: the file's own folder"
        )

    def selections(self, workspace: Workspace, **options: Any) -> Iterator[tuple[Source, Selection]]:
        for path in options["paths"]:
            if not (path.is_file() and os.access(path, os.R_OK)):
                raise Refusal("not_found", f"{path} is not a file that can be read.")
        if options["files"] and not options["files"].is_dir():
            raise Refusal("not_found", f"{options['files']} is not a folder.")
        source = origins.source_for(workspace, Bibliography.kind)
        with files.scratch() as scratch:
            for path in options["paths"]:
                entries = Bibliography({}).read(path, path.name, Path(scratch), options["files"] or path.parent)
                yield source, Selection(entries=entries)
