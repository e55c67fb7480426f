from typing import Any, Literal
from uuid import UUID

from django.http import HttpResponse
from ninja import Router

from citedrag.api.auth import workspace_of
from citedrag.api.errors import ERRORS
from citedrag.api.runs import run_of
from citedrag.api.sessions import session_of
from runs.exports import downloads

router = Router(tags=["exports"])

_MEDIA_TYPES = [each.media_type.split(";")[0] for each in downloads.FORMATS.values()]
A_FILE: dict[str, Any] = {
    "response": ERRORS,
    "openapi_extra": {"responses": {200: {"description": "The file", "content": {name: {} for name in _MEDIA_TYPES}}}},
}


@router.get("/runs/{uuid:run_id}/export", **A_FILE)
def export_run(
    request: Any, run_id: UUID, format: Literal["md", "docx", "bib", "ris", "csl", "json", "csv", "xlsx"]
) -> HttpResponse:
    """`csv` and `xlsx` are for evidence tables."""
    return downloads.of_run(run_of(request, run_id), format)


@router.get("/sessions/{uuid:session_id}/export", **A_FILE)
def export_session(
    request: Any, session_id: UUID, format: Literal["md", "docx", "bib", "ris", "csl", "json"]
) -> HttpResponse:
    return downloads.of_session(session_of(request, session_id), format)


@router.get("/workspaces/{slug}/export", **A_FILE)
def export_papers(request: Any, slug: str, format: Literal["bib", "ris", "csl"]) -> HttpResponse:
    """References for every paper in the workspace."""
    return downloads.of_papers(workspace_of(request, slug).papers.all(), format)
