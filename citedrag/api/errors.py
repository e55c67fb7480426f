"""Every API error has one shape: {"error": {"code", "message"}, "request_id"}."""

import logging
from typing import Any

from django.conf import settings
from django.core.exceptions import BadRequest, SuspiciousOperation, TooManyFilesSent
from django.http import Http404, HttpRequest, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.utils.translation import gettext as _
from ninja import NinjaAPI, Schema
from ninja.errors import AuthenticationError, HttpError, ValidationError

from citedrag import logs, outages
from citedrag.errors import Refusal
from citedrag.workspaces import access

logger = logging.getLogger(__name__)


class Problem(Schema):
    code: str
    message: str


class ErrorReply(Schema):
    error: Problem
    request_id: str


ERRORS = {frozenset({400, 401, 403, 404, 409, 413, 422, 429, 503, 507}): ErrorReply}


def error_response(refusal: Refusal) -> JsonResponse:
    body = {"error": {"code": refusal.code, "message": refusal.message}, "request_id": logs.current("request_id")}
    challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}
    return JsonResponse(body, status=refusal.status, headers=refusal.headers | challenge)


def unauthorized() -> Refusal:
    message = _("Send a valid token as “Authorization: Bearer TOKEN”. `citedrag create_token` makes one.")
    return Refusal("unauthorized", message, 401)


def unusable(code: str, status: int) -> Refusal:
    return Refusal(code, _("The API cannot take this request. Compare it with /api/v1/docs."), status)


def _as_refusal(error: Exception) -> Refusal:
    if refusal := outages.as_refusal(error):
        return refusal
    match error:
        case Http404():
            return access.not_found()
        case AuthenticationError():
            return unauthorized()
        case ValidationError():
            # Only where and why: the rejected value itself may be an API key.
            faults = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors]
            return Refusal("invalid_request", "; ".join(faults), 422)
        case TooManyFilesSent():
            message = _("Send at most %(count)d files at a time.") % {"count": settings.DATA_UPLOAD_MAX_NUMBER_FILES}
            return Refusal("too_large", message, 413)
        case MultiPartParserError() | SuspiciousOperation() | BadRequest():
            return unusable("bad_request", 400)
        case HttpError():
            return Refusal("bad_request", error.message, error.status_code)
    logger.error("Unhandled API error", exc_info=error)
    return Refusal("server_error", _("Something went wrong here. Give the request_id to an administrator."), 500)


def install(api: NinjaAPI) -> None:
    def handle(request: HttpRequest, error: Any) -> JsonResponse:
        return error_response(_as_refusal(error))

    for kind in (Exception, Http404, HttpError, ValidationError, AuthenticationError):
        api.add_exception_handler(kind, handle)
