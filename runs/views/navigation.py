from typing import Any
from urllib.parse import urldefrag

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from runs.models import Run


def go_to_turn(request: Any, run: Run) -> HttpResponse:
    """The conversation is drawn afresh from what is stored, so nothing can be appended twice."""
    url = reverse(
        "runs:conversation",
        args=[request.workspace.slug, run.session_id],
        query={"run": run.pk},
        fragment=f"turn-{run.pk}",
    )
    if not request.htmx:
        return redirect(url)
    # A browser that is sent to the address it is at only scrolls.
    is_there = urldefrag(request.htmx.current_url_abs_path or "").url == urldefrag(url).url
    return HttpResponseClientRefresh() if is_there else HttpResponseClientRedirect(url)
