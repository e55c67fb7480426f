from django.conf import settings
from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from citedrag.api.app import api
from citedrag.api.mcp.views import endpoint as mcp_endpoint
from citedrag.server.status import status

IN_A_WORKSPACE = ("runs", "runs.research", "sources.library", "sources.imports", "sources.search")

urlpatterns = [
    path("admin/login/", RedirectView.as_view(pattern_name="workspaces:login", query_string=True)),  # one rate limit
    path("admin/status", status, name="status"),
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
    path("mcp", mcp_endpoint, name="mcp"),
    path("", include("citedrag.server.urls")),
    path("", include("citedrag.workspaces.urls")),
    *(path("w/<slug:slug>/", include(f"{package}.urls")) for package in IN_A_WORKSPACE),
]
if settings.OIDC_NAME:
    urlpatterns.append(path("", include("citedrag.workspaces.oidc")))
