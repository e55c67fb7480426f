import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.utils.translation import gettext_noop

from citedrag.workspaces.models import Workspace
from sources.connectors.folder import key_of
from sources.connectors.protocol import Failure, SourceError
from sources.imports import origins
from sources.imports.commands import ImportCommand
from sources.imports.listing import Selection
from sources.models import Source


class Command(ImportCommand):
    help = "Import files and folders. Each folder becomes a source that refresh_source keeps up to date."

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument("paths", nargs="+", metavar="PATH")

    def selections(self, workspace: Workspace, **options: Any) -> Iterator[tuple[Source, Selection]]:
        paths = dict.fromkeys(Path(os.path.realpath(path)) for path in options["paths"])
        folders = {path for path in paths if os.path.isdir(path)}  # noqa: PTH112 (Path's can raise)
        named, missing = [], []
        for path in paths:
            if path in folders:
                if folders.isdisjoint(path.parents):
                    yield _folder(workspace, path)
            elif os.path.lexists(path):
                named.append(key_of(path))
            else:
                message = gettext_noop("There is no such file or folder. Check the path.")
                missing.append(Failure(key_of(path), SourceError("attachment_missing", message)))
        if named:
            yield origins.source_for(workspace, "files"), Selection(keys=named)
        if missing:
            yield origins.source_for(workspace, "files"), Selection(entries=missing)


def _folder(workspace: Workspace, path: Path) -> tuple[Source, Selection]:
    """A folder within one that is a source already is imported through that source."""
    for source in workspace.sources.filter(kind="folder").order_by("created_at"):
        if (own := Path(key_of(path))).is_relative_to(source.settings["path"]):
            parts = own.relative_to(source.settings["path"]).parts
            if not any(part.startswith(".") for part in parts):
                return source, Selection(collection="/".join(parts), name="/".join(parts), follow=True)
    source = origins.source_for(workspace, "folder", {"path": key_of(path)}, key_of(path.name))
    return source, Selection(collection="", follow=True)
