from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import resolve_url
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from citedrag import outages


class RefusalMiddleware(MiddlewareMixin):
    """Shows a refusal as a page; to HTMX, as a notice in the page that is already open."""

    def process_exception(self, request: Any, exception: Exception) -> HttpResponse | None:
        if (refusal := outages.as_refusal(exception)) is None:
            return None
        template = "workspaces/refusal.html#notice" if request.htmx else "workspaces/refusal.html"
        # The navigation needs the database, which may be what failed.
        page = render_to_string(template, {"refusal": refusal}, request if refusal.status < 500 else None)
        response = HttpResponse(page, status=refusal.status)
        swap = {"HX-Retarget": "#messages", "HX-Reswap": "innerHTML"} if request.htmx else {}
        for name, value in (refusal.headers | swap).items():
            response[name] = value
        return response

    def process_response(self, request: Any, response: HttpResponse) -> HttpResponse:
        # An expired sign-in must replace the whole page, not land inside a fragment.
        login = resolve_url(settings.LOGIN_URL)
        if response.status_code == 302 and request.htmx and response["Location"].startswith(login):
            return HttpResponseClientRedirect(login)
        return response


class PreferencesMiddleware(MiddlewareMixin):
    """A member's chosen language wins over the browser's."""

    def process_request(self, request: Any) -> None:
        if language := getattr(request.user, "language", ""):
            translation.activate(language)
            request.LANGUAGE_CODE = language
