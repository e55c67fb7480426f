"""The reader, and the files behind it."""

from collections.abc import AsyncIterator
from typing import IO
from uuid import UUID

from asgiref.sync import sync_to_async
from csp.decorators import csp_exempt
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control

from citedrag.errors import Refusal
from citedrag.workspaces.access import not_found, workspace_view
from citedrag.workspaces.models import Workspace
from sources import files
from sources.library import parameters, reader, sheets
from sources.parsing import render
from sources.parsing.types import ParseError

CHUNK_BYTES = 1 << 20


@workspace_view()
def read(request: HttpRequest, workspace: Workspace, document_id: UUID) -> HttpResponse:
    return reader.show(request, get_object_or_404(workspace.documents.select_related("paper"), pk=document_id))


@workspace_view()
def passage(request: HttpRequest, workspace: Workspace, passage_id: int) -> HttpResponse:
    found = workspace.passages.select_related("document__paper").filter(pk=passage_id).first()
    if found is None:
        message = _("This passage is gone: its paper was removed or indexed again. Search for it afresh.")
        raise Refusal("not_found", message, 404)
    return reader.show(request, found.document, reader.highlight_in(found, parameters.number(request.GET, "s")))


@workspace_view()
@cache_control(private=True, max_age=24 * 3600, immutable=True)
def page_image(request: HttpRequest, workspace: Workspace, document_id: UUID, number: int) -> HttpResponse:
    document = get_object_or_404(workspace.documents, pk=document_id)
    if not 1 <= number <= len(document.page_labels):
        raise not_found()
    try:
        return HttpResponse(sheets.image(document.sha256, number), content_type=render.MEDIA_TYPE)
    except (ParseError, FileNotFoundError):
        raise Refusal("page_unreadable", _("This page cannot be drawn. Open the original file."), 404) from None


@workspace_view()
# Browsers show PDFs through a plug-in, which object-src 'none' can block.
@csp_exempt()  # type: ignore[arg-type]
def original(request: HttpRequest, workspace: Workspace, document_id: UUID) -> StreamingHttpResponse:
    """Only a PDF opens in the browser. Anything else is a download, so uploaded HTML is never a page of ours."""
    document = get_object_or_404(workspace.documents, pk=document_id)
    try:
        file = files.open(document.sha256)
    except FileNotFoundError:
        raise Refusal("file_lost", _("The file is missing from storage. Add it again."), 404) from None
    is_pdf = document.format == "pdf"
    headers = {
        "Content-Type": "application/pdf" if is_pdf else "application/octet-stream",
        "Content-Disposition": content_disposition_header(not is_pdf, document.filename),
        "Content-Length": document.size,
    }
    return StreamingHttpResponse(_chunks(file), headers=headers)


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Under ASGI, FileResponse would read the whole file into memory first."""
    with file:
        while chunk := await sync_to_async(file.read)(CHUNK_BYTES):
            yield chunk
