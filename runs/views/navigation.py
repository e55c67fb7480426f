from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from runs.models import Run


def go_to_turn(request: Any, run: Run) -> HttpResponse:
    """The conversation is drawn afresh from what is stored, so nothing can be appended twice."""
    url = reverse(
        "runs:conversation",
        args=[request.workspace.slug, run.session_id],
        query={"run": run.pk},
        fragment=f"turn-{run.pk}",
    )
    return HttpResponseClientRedirect(url) if request.htmx else redirect(url)
