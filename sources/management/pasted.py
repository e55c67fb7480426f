"""What the commands that take identifiers share."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from citedrag.errors import Refusal
from citedrag.workspaces.models import Workspace
from sources.imports import origins
from sources.imports.commands import ImportCommand
from sources.imports.listing import Selection
from sources.models import Source
from sources.parsing.errors import ParseError
from sources.parsing.text import decode


class PastedCommand(ImportCommand):
    kind: str

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("identifiers", nargs="*", metavar="ID", help="identifiers or links")
        parser.add_argument("--file", metavar="PATH", help="a text file that lists more; - is standard input")

    def selections(self, workspace: Workspace, **options: Any) -> Iterator[tuple[Source, Selection]]:
        text = "\n".join([*options["identifiers"], _read(options["file"]) if options["file"] else ""])
        if not text.strip():
            raise Refusal("bad_options", "Give at least one identifier, or a list with --file.")
        yield origins.source_for(workspace, self.kind), Selection(text=text)


def _read(path: str) -> str:
    try:
        return decode(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())
    except (OSError, ParseError) as error:
        raise Refusal("unreadable", f"The list could not be read. {error}") from error
