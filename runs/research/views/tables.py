"""A finished evidence table: sorting, correcting and extending it."""

import uuid
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.vary import vary_on_headers

from citedrag.errors import Refusal
from citedrag.workspaces.access import workspace_view
from citedrag.workspaces.models import Workspace
from runs import conversations
from runs.models import Run
from runs.rendering.turns import turns_of
from runs.research import extensions, tables
from runs.research.display import TableDisplay
from runs.views.navigation import go_to_turn
from sources.library import parameters, selection
from sources.models import Paper

PAPERS_OFFERED = 200


def _display(request: Any, run: Run) -> TableDisplay:
    turn = turns_of([run], request.workspace, request.user)[0]
    return TableDisplay(turn, tables.load(run), parameters.text(request.GET, "sort"))


@workspace_view()
@vary_on_headers("HX-Request")
def table(request: Any, workspace: Workspace, run_id: UUID) -> HttpResponse:
    run = conversations.run_for(request.user, run_id, workspace)
    template = "research/_table.html" if request.htmx else "research/table.html"
    return render(request, template, {"run": run, "shown": _display(request, run)})


@workspace_view()
@vary_on_headers("HX-Request")
def cell(request: Any, workspace: Workspace, run_id: UUID, paper_id: UUID, column: int) -> HttpResponse:
    """GET gives the form, or with `done` the cell as it stands. POST corrects it."""
    run = conversations.run_for(request.user, run_id, workspace)
    if request.method == "POST":
        tables.correct(
            run, request.user, paper_id, column, "" if "restore" in request.POST else request.POST.get("value", "")
        )
    done = request.method == "POST" or "done" in request.GET
    if done and not request.htmx:
        return redirect("research:table", workspace.slug, run.pk)
    shown = _display(request, run)
    row, _cell = tables.locate(shown.table, paper_id, column)
    template = "_cell.html" if done else "cell.html#form" if request.htmx else "cell.html"
    context = {"run": run, "shown": shown, "cell": shown.cell(row, column), "focus": True}
    return render(request, f"research/{template}", context)


@workspace_view()
def extend(request: Any, workspace: Workspace, run_id: UUID) -> HttpResponse:
    run = conversations.run_for(request.user, run_id, workspace)
    conversations.require_author(run.session, request.user)
    existing, form, error = tables.load(run), request.POST, ""
    chosen = parameters.paper_ids(form)
    if "start" in form:
        try:
            columns = form.get("columns", "").splitlines()
            added, _created = extensions.extend(run, request.user, form.get("client_request_id", ""), chosen, columns)
            return go_to_turn(request, added)
        except Refusal as refusal:
            error = refusal.message
    others = workspace.papers.filter(state=Paper.State.SEARCHABLE).exclude(
        pk__in=[row.paper_id for row in existing.rows]
    )
    others = others.only("title", "year", "workspace").order_by("-created_at")
    found = others.filter(pk__in=selection.matching(workspace, form).values("pk")).exclude(pk__in=chosen)
    context = {
        "run": run,
        "table": existing,
        "error": error,
        "chosen": others.filter(pk__in=chosen),
        "offered": found[:PAPERS_OFFERED],
        "client_request_id": uuid.uuid4() if error else form.get("client_request_id") or uuid.uuid4(),
    }
    return render(request, "research/extend.html", context, status=422 if error else 200)
