from importlib import import_module
from typing import Any

from asgiref.sync import sync_to_async
from django.http import HttpResponse
from django.views.decorators.csrf import csrf_exempt

from citedrag.api import errors
from citedrag.api.auth import BearerToken
from citedrag.dispatch.database import patiently


@csrf_exempt  # no cookie opens it
async def endpoint(request: Any) -> HttpResponse:
    request.auth = await sync_to_async(patiently)(BearerToken(), request)
    if request.auth is None:
        return errors.error_response(errors.unauthorized())
    # The SDK takes a second to import, and most teams never call it.
    server = await sync_to_async(import_module)("citedrag.api.mcp.server")
    return await server.respond(request)
