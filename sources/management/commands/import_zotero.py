import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from citedrag.errors import Refusal
from citedrag.workspaces.models import Workspace
from sources.connectors import connector_class
from sources.connectors.protocol import Collection
from sources.imports import origins
from sources.imports.commands import ImportCommand
from sources.imports.listing import Selection
from sources.imports.records import ATTACHMENT_KINDS
from sources.models import Source


class Command(ImportCommand):
    help = (
        "Import items, a collection or a whole library from Zotero. "
        "Unless told otherwise it reads zotero.org, with the key in the environment variable ZOTERO_API_KEY."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("keys", nargs="*", metavar="ITEM_KEY", help="default: every item")
        parser.add_argument("--collection", metavar="NAME", help="a collection's name or key; includes those below it")
        parser.add_argument("--follow", action="store_true", help="let later refreshes bring in new items")
        way = parser.add_mutually_exclusive_group()
        way.add_argument("--source", metavar="NAME", help="a Zotero source of the workspace, by name or id")
        way.add_argument("--local", nargs="?", const=23119, type=int, metavar="PORT", help="the running desktop")
        way.add_argument("--mcp", nargs="?", const="", metavar="URL", help="an MCP server; no URL: the stdio command")
        parser.add_argument("--directory", metavar="PATH", help="the data directory; alone, its database is read")
        parser.add_argument("--linked-folder", metavar="PATH", help="where linked files may be read")
        parser.add_argument("--group", type=int, metavar="ID", help="a group library instead of the personal one")
        parser.add_argument("--notes", action=argparse.BooleanOptionalAction, help="import notes and highlights")
        parser.add_argument("--item-type", action="append", metavar="TYPE", help="such as journalArticle; repeatable")
        parser.add_argument("--attachment-kind", action="append", choices=list(ATTACHMENT_KINDS), help="repeatable")

    def selections(self, workspace: Workspace, **options: Any) -> Iterator[tuple[Source, Selection]]:
        if options["keys"] and (options["collection"] or options["follow"]):
            raise Refusal("bad_options", "Item keys cannot be combined with --collection or --follow.")
        if options["group"] and (options["source"] or options["mcp"] is not None):
            raise Refusal("bad_options", "--group does not apply: the source or the MCP server sets the library.")
        source = _saved(workspace, options["source"]) if options["source"] else _described(workspace, options)
        source.include_notes = source.include_notes if options["notes"] is None else options["notes"]
        source.item_types = options["item_type"] or source.item_types
        source.attachment_kinds = options["attachment_kind"] or source.attachment_kinds
        if options["keys"]:
            yield source, Selection(keys=[key.strip().upper() for key in options["keys"]])
            return
        collection = _collection(source, options["collection"]) if options["collection"] else Collection("", "")
        yield source, Selection(collection=collection.key, name=collection.name, follow=options["follow"])


def _saved(workspace: Workspace, name: str) -> Source:
    sources = list(workspace.sources.filter(kind__startswith="zotero_"))
    found = [source for source in sources if name.casefold() in (str(source.id), str(source).casefold())]
    if len(found) != 1:
        known = ", ".join(f"{source} ({source.id})" for source in sources) or "none"
        raise Refusal("not_found", f"{name!r} does not name exactly one Zotero source. The workspace has: {known}.")
    return found[0]


def _described(workspace: Workspace, options: dict[str, Any]) -> Source:
    given = {name: Path(options[name]).absolute() for name in ("directory", "linked_folder") if options[name]}
    settings: dict[str, Any] = {"library": f"groups/{options['group']}" if options["group"] else "users/0"}
    if options["mcp"] is not None:
        kind, settings = "zotero_mcp", {"address": options["mcp"]}
    elif options["local"]:
        kind, settings = "zotero_local", settings | {"port": options["local"], "directory": Path.home() / "Zotero"}
    elif options["directory"]:
        kind = "zotero_directory"
    elif key := os.environ.get("ZOTERO_API_KEY"):  # not an option, which every user of the machine could see
        kind, settings = "zotero_web", settings | {"api_key": key}
    else:
        raise Refusal("bad_options", "Set ZOTERO_API_KEY, or give one of --source, --directory, --local and --mcp.")
    form = connector_class(kind).form(settings | given)
    if not form.is_valid():
        raise Refusal("bad_options", " ".join(f"{form[name].label}: {said[0]}" for name, said in form.errors.items()))
    settings = form.cleaned_data
    with origins.connect(origins.source_for(workspace, kind, settings)) as connector:
        libraries = dict(connector.choices().get("library", []))
    if kind == "zotero_web" and not options["group"]:
        settings["library"] = next((library for library in libraries if library.startswith("users/")), None)
    if "library" in settings and settings["library"] not in libraries:
        groups = ", ".join(
            f"--group {key[7:]} ({name})" for key, name in libraries.items() if key.startswith("groups/")
        )
        raise Refusal("not_found", f"That library cannot be read. Groups that can: {groups or 'none'}.")
    name = libraries[settings["library"]] if options["group"] else ""
    return origins.source_for(workspace, kind, settings, name)


def _collection(source: Source, name: str) -> Collection:
    with origins.connect(source) as connector:
        collections = connector.collections()
    found = [each for each in collections if name.casefold() in (each.key.casefold(), each.name.casefold())]
    if len(found) != 1:
        choices = ", ".join(f"{each.name} ({each.key})" for each in (found or collections)[:50]) or "none"
        raise Refusal("not_found", f"{name!r} does not name exactly one collection. Choose from: {choices}.")
    return found[0]
