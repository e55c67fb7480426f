"""The table of papers and its bulk actions."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from citedrag.workspaces.access import workspace_view
from citedrag.workspaces.models import Role, Workspace
from sources import papers as actions
from sources.library import parameters, selection
from sources.library.facets import FilterChoices
from sources.search import Filters

PAGE_SIZE = 50
COLUMNS = ("title", "creators", "year", "venue", "tags", "state", "retracted", "created_at", "workspace")


@workspace_view()
def papers(request: Any, workspace: Workspace) -> HttpResponse:
    sort = selection.sort_of(request.GET)
    found = selection.in_order(selection.matching(workspace, request.GET).only(*COLUMNS), sort)
    filters = parameters.filters(request.GET)
    context = {
        "page": Paginator(found, PAGE_SIZE).get_page(request.GET.get("page")),
        "sort": sort,
        "choices": FilterChoices(workspace, filters),
        "states": selection.states(),
        "sources": workspace.sources.only("name", "workspace").order_by("name"),
        "filtered": bool(filters or request.GET.get("state") or request.GET.get("source")),
    }
    return render(request, "library/papers.html", context)


@workspace_view()
def filter_lists(request: Any, workspace: Workspace) -> HttpResponse:
    return render(request, "library/_filter_lists.html", {"choices": FilterChoices(workspace, Filters())})


@workspace_view(Role.EDITOR)
@require_POST
def tag(request: Any, workspace: Workspace) -> HttpResponse:
    paper_ids = selection.selected_ids(workspace, request.POST)
    if name := parameters.text(request.POST, "tag"):
        change = "remove" if "untag" in request.POST else "add"
        actions.tag(workspace, request.user, paper_ids, **{change: [name]})
        done = ngettext("Changed the tags of %(count)d paper.", "Changed the tags of %(count)d papers.", len(paper_ids))
        messages.success(request, done % {"count": len(paper_ids)})
    else:
        messages.error(request, _("Type the tag to add or take off."))
    return _back_to_table(request, workspace)


@workspace_view(Role.EDITOR)
@require_POST
def reindex(request: Any, workspace: Workspace) -> HttpResponse:
    job = actions.reindex(workspace, request.user, selection.selected_ids(workspace, request.POST))
    return redirect("imports:job", workspace.slug, job.pk)


@workspace_view(Role.EDITOR)
@require_POST
def remove(request: Any, workspace: Workspace) -> HttpResponse:
    count = actions.remove(workspace, request.user, selection.selected_ids(workspace, request.POST))
    done = ngettext("Removed %(count)d paper.", "Removed %(count)d papers.", count)
    messages.success(request, done % {"count": count})
    return _back_to_table(request, workspace)


def _back_to_table(request: Any, workspace: Workspace) -> HttpResponse:
    return redirect(reverse("library:papers", args=[workspace.slug], query=QueryDict(request.POST.get("query"))))
