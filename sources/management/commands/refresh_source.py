from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandError

from citedrag.workspaces.models import Workspace
from sources.imports.commands import ImportCommand
from sources.imports.listing import Selection
from sources.models import Source


class Command(ImportCommand):
    help = "Bring in what has changed at a workspace's sources."

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument("names", nargs="*", metavar="SOURCE", help="a source's name, kind or id; default: all")

    def selections(self, workspace: Workspace, **options: Any) -> Iterator[tuple[Source, Selection]]:
        sources = [each for each in workspace.sources.order_by("created_at") if each.connector.refreshable]
        names = {source: {str(source).casefold(), source.kind, str(source.id)} for source in sources}
        wanted = {name.casefold() for name in options["names"]}
        if unknown := wanted.difference(*names.values()):
            known = ", ".join(f"“{source}”" for source in sources) or "none"
            raise CommandError(f"No source that can be refreshed is called “{min(unknown)}” (existing: {known}).")
        return ((source, Selection(refresh=True)) for source in sources if not wanted or wanted & names[source])
