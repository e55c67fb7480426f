"""The admin site."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

OWN_PACKAGES = ("citedrag", "runs", "sources")


class Site(admin.AdminSite):
    site_header = site_title = "citedrag"
    index_template = "admin/start.html"
    enable_nav_sidebar = False  # the lists need the width

    def register(self, model_or_iterable: Any, admin_class: Any = None, **options: Any) -> None:
        """Libraries' own admins are left out: django-q2's would run any function, and allauth's show secrets."""
        if admin_class and admin_class.__module__.partition(".")[0] in OWN_PACKAGES:
            super().register(model_or_iterable, admin_class, **options)

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:  # type: ignore[override]
        return redirect("workspaces:password")  # which is rate-limited and audited
