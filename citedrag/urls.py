from django.contrib import admin
from django.urls import include, path

from citedrag.api.app import api
from citedrag.api.mcp.views import endpoint as mcp_endpoint

IN_A_WORKSPACE = ("runs", "runs.research", "sources.library", "sources.imports", "sources.search")

urlpatterns = [
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
    path("mcp", mcp_endpoint, name="mcp"),
    path("", include("citedrag.server.urls")),
    path("", include("citedrag.workspaces.urls")),
    *(path("w/<slug:slug>/", include(f"{package}.urls")) for package in IN_A_WORKSPACE),
]
