"""Choosing what to import from a source. Looking imports nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST, require_safe

from citedrag.errors import Refusal
from citedrag.text import storable
from citedrag.workspaces import access
from citedrag.workspaces.models import Workspace
from sources import item_types, metadata, papers
from sources.connectors.protocol import Collection, Item, Query, SourceError
from sources.imports import jobs, origins
from sources.imports.listing import Selection
from sources.imports.views.adding import editors, newest_jobs, with_counts
from sources.imports.views.sources import find, find_saved
from sources.models import Paper, Source

PAGE_SIZE = 50


@dataclass
class Row:
    item: Item
    paper: Paper | None = None
    imported: bool = False  # from this source; otherwise `paper` has the same DOI and came from another
    changed: bool = False

    @property
    def byline(self) -> str:
        item, names = self.item, [person.get("family", "") for person in self.item.creators[:4]]
        people = _("%(name)s et al.") % {"name": names[0]} if len(names) > 3 else ", ".join(names)
        place = item.venue or item_types.label(item.item_type) or " / ".join(item.collections)
        return " · ".join(str(part) for part in (people, item.year, place) if part)


def _rows(source: Source, library: str, items: Sequence[Item]) -> Iterator[Row]:
    known = source.items.filter(library=library, key__in=[item.key for item in items]).select_related("paper")
    by_key = {each.key: each for each in known}
    by_doi = {
        paper.doi: paper for paper in source.workspace.papers.filter(doi__in=[i.doi.lower() for i in items if i.doi])
    }
    for item in items:
        if had := by_key.get(item.key):
            yield Row(item, had.paper, imported=True, changed=had.removed or had.version != item.version)
        else:
            yield Row(item, by_doi.get(item.doi.lower()))


def _query(data: Any) -> Query:
    page = int(data["page"]) if data.get("page", "").isdecimal() and len(data["page"]) < 7 else 1
    collection, tag, text = (storable(data.get(name, ""))[:1000] for name in ("collection", "tag", "q"))
    return Query(collection, tag, text.strip(), (max(page, 1) - 1) * PAGE_SIZE, PAGE_SIZE)


@editors
@require_safe
def source(request: Any, workspace: Workspace, handle: str) -> HttpResponse:
    shown = find(workspace, handle)
    context: dict[str, Any] = {"source": shown, "connector": shown.connector}
    if shown.connector.entry != "browse":
        context["jobs"] = with_counts(newest_jobs(workspace).filter(source=shown.pk)[:10])
        return render(request, "imports/entry.html", context)
    context["query"] = query = _query(request.GET)
    try:
        with origins.connect(shown) as connector:
            page = connector.browse(query)
            context["rows"] = list(_rows(shown, connector.library, page.items))
    except (SourceError, Refusal) as error:
        context["error"] = str(error)
    else:
        context |= {"page": page, "number": query.offset // PAGE_SIZE + 1, "last": query.offset + len(page.items)}
    return render(request, "imports/browse.html", context)


@editors
@require_safe
def filters(request: Any, workspace: Workspace, handle: str) -> HttpResponse:
    """Apart from the page, since a large library's collections and tags take many requests."""
    shown = find(workspace, handle)
    try:
        with origins.connect(shown) as connector:
            collections, tags = list(_tree(connector.collections())), connector.tags()
    except SourceError as error:
        raise Refusal(error.code, str(error), 502) from None
    context = {"collections": collections, "tags": tags, "query": _query(request.GET)}
    return render(request, "imports/browse.html#filters", context)


def _tree(collections: Sequence[Collection]) -> Iterator[tuple[str, str]]:
    keys, children = {each.key for each in collections}, defaultdict(list)
    for each in sorted(collections, key=lambda each: each.name.casefold(), reverse=True):
        children[each.parent if each.parent in keys else ""].append(each)
    waiting = [(each, 0) for each in children.pop("", [])]
    while waiting:
        each, depth = waiting.pop()
        yield each.key, "\N{EM SPACE}" * depth + each.name
        waiting += [(child, depth + 1) for child in children.pop(each.key, [])]


@editors
@require_POST
def start(request: Any, workspace: Workspace, handle: str) -> HttpResponse:
    chosen, data = find(workspace, handle), request.POST
    entry = chosen.connector.entry
    if entry == "none":
        raise access.not_found()
    if entry == "file" and (sent := request.FILES.get("file")):
        return redirect(jobs.start_file(chosen, request.user, sent))
    if entry == "paste" and data.get("text", "").strip():
        return redirect(jobs.start(chosen, request.user, Selection(text=data["text"])))
    if entry == "browse" and "collection" in data:
        key = _query(data).collection
        selection = Selection(collection=key, follow="follow" in data, name=_collection_name(chosen, key))
        return redirect(jobs.start(chosen, request.user, selection))
    if entry == "browse" and (keys := data.getlist("key")):
        return redirect(jobs.start(chosen, request.user, Selection(keys=keys)))
    messages.error(request, _("Choose something to import first."))
    return redirect(chosen)


def _collection_name(chosen: Source, key: str) -> str:
    if not key:
        return ""
    try:
        with origins.connect(chosen) as connector:
            names = {each.key: each.name for each in connector.collections()}
    except SourceError as error:
        raise Refusal(error.code, str(error), 502) from None
    if key not in names:
        raise Refusal("collection_missing", _("The collection is no longer at the source. Choose another."), 404)
    return metadata.line(names[key], metadata.NAME_LENGTH)


@editors
@require_POST
def remove(request: Any, workspace: Workspace, handle: str) -> HttpResponse:
    chosen = find_saved(workspace, handle)
    keys = [storable(key) for key in request.POST.getlist("key")]
    items = chosen.items.filter(library=chosen.library, key__in=keys)
    count = papers.remove(workspace, request.user, items.values_list("paper", flat=True))
    message = ngettext(
        "%(count)d paper was removed from this workspace. The source still has it.",
        "%(count)d papers were removed from this workspace. The source still has them.",
        count,
    )
    messages.success(request, message % {"count": count})
    return redirect(f"{chosen.get_absolute_url()}?{request.GET.urlencode()}")
