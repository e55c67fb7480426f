from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from citedrag.workspaces import access
from citedrag.workspaces.models import Role, Workspace
from sources.search.templatetags.search_index import index_progress


@access.workspace_view(Role.VIEWER)
def progress(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    return render(request, "search/_progress.html", index_progress(workspace))
