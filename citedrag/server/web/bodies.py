"""Who may send a large body, and how one that was received to disk reaches Django."""

import asyncio
import logging
import shutil
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.db import DatabaseError, connections
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.translation import gettext as _

from citedrag import logs
from citedrag.api.errors import error_response
from citedrag.disk import disk_full
from citedrag.errors import Refusal
from citedrag.workspaces import tokens
from citedrag.workspaces.models import Role

UPLOAD = "citedrag.upload"
CHUNK_BYTES = 2**20
# An upload is on disk twice while Django splits it into files, and the database needs room to go on.
COPIES_ON_DISK = 2
SPARE_BYTES = 64 * 2**20

logger = logging.getLogger(__name__)


def vet(head: HttpRequest, size: int) -> HttpResponse | None:
    """The refusal for a body of this size, which is above what an ordinary request may have, or None."""
    try:
        reason = _reason_to_refuse(head, size)
    except DatabaseError:
        reason = _database_down
    finally:
        connections.close_all()
    return refusal_response(head, reason) if reason else None


def _reason_to_refuse(head: HttpRequest, size: int) -> Callable[[], Refusal] | None:
    if head.method != "POST" or not head.META.get("HTTP_CONTENT_TYPE", "").lower().startswith("multipart/form-data"):
        return _body_too_large
    if not _may_upload(head):
        return _not_signed_in
    if size > settings.MAX_UPLOAD_BYTES:
        return upload_too_large
    if shutil.disk_usage(settings.FILE_UPLOAD_TEMP_DIR).free < COPIES_ON_DISK * size + SPARE_BYTES:
        return disk_full
    return None


def _may_upload(head: HttpRequest) -> bool:
    scheme, _space, secret = head.META.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "bearer":
        token = tokens.authenticate(secret)
        return token is not None and token.role >= Role.EDITOR
    head.session = SessionStore(head.COOKIES.get(settings.SESSION_COOKIE_NAME))
    user = auth.get_user(head)
    head.LANGUAGE_CODE = getattr(user, "language", "")
    return user.is_authenticated


def refusal_response(head: HttpRequest, reason: Callable[[], Refusal]) -> HttpResponse:
    language = getattr(head, "LANGUAGE_CODE", "") or translation.get_language_from_request(head)
    with translation.override(language), logs.log_context(request_id=logs.new_request_id()):
        refusal = reason()
        logger.info("Refused a request body: %s", refusal.code)
        response: HttpResponse
        if head.path.startswith(("/api/", "/mcp")):
            response = error_response(refusal)
        else:
            response = HttpResponse(refusal.message, "text/plain; charset=utf-8", refusal.status)
        response["X-Request-ID"] = logs.current("request_id")
    return response


def _body_too_large() -> Refusal:
    message = _("This request is larger than %(size)d MB, which only a file upload may be. Send less at a time.")
    return Refusal("too_large", message % {"size": settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20}, 413)


def _not_signed_in() -> Refusal:
    message = _("To upload more than %(size)d MB, sign in or use a token that may change the library.")
    return Refusal("too_large", message % {"size": settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20}, 413)


def upload_too_large() -> Refusal:
    message = _("One upload can hold at most %(size)d MB. Send fewer files at a time.")
    return Refusal("too_large", message % {"size": settings.MAX_UPLOAD_BYTES // 2**20}, 413)


def _database_down() -> Refusal:
    return Refusal("unavailable", _("The database is not answering. Try again in a moment."), 503)


def from_disk(application: Any) -> Any:
    """ASGI middleware that reads an upload to the application piece by piece."""

    async def feed(scope: dict[str, Any], receive: Any, send: Any) -> None:
        if (upload := scope.get(UPLOAD)) is None:
            return await application(scope, receive, send)

        async def receive_upload() -> Any:
            if upload.closed:
                return await receive()
            if chunk := await asyncio.to_thread(upload.read, CHUNK_BYTES):
                return {"type": "http.request", "body": chunk, "more_body": True}
            upload.close()
            return await receive()  # daphne's own, empty, last piece

        with upload:
            upload.seek(0)
            return await application(scope, receive_upload, send)

    return feed
