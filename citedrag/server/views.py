from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from citedrag.dispatch import health


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        parts = {"database": True, **health.queues_served()}
    except DatabaseError:
        parts = {"database": False}
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)
