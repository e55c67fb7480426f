from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from citedrag.workspaces.access import workspace_view
from citedrag.workspaces.models import Workspace
from runs import conversations
from runs.exports import downloads
from sources.library import selection


@workspace_view()
def run(request: Any, workspace: Workspace, run_id: UUID, file_format: str) -> HttpResponse:
    return downloads.of_run(conversations.run_for(request.user, run_id, workspace), file_format)


@workspace_view()
def session(request: Any, workspace: Workspace, session_id: UUID, file_format: str) -> HttpResponse:
    return downloads.of_session(conversations.session_for(workspace, request.user, session_id), file_format)


@workspace_view()
@require_POST
def papers(request: Any, workspace: Workspace) -> HttpResponse:
    return downloads.of_papers(selection.selected(workspace, request.POST), request.POST.get("format", ""))
