from django.contrib import admin
from django.urls import include, path

from citedrag.api.app import api
from citedrag.api.mcp.views import endpoint as mcp_endpoint

in_a_workspace = [
    "runs.research.urls",
    "runs.research.urls",
    "runs.urls",
    "runs.urls",
    "sources.imports.urls",
    "sources.library.urls",
    "sources.search.urls",
]

urlpatterns = [
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
    path("mcp", mcp_endpoint, name="mcp"),
    path("", include("citedrag.server.urls")),
    path("", include("citedrag.workspaces.urls")),
    *(path("w/<slug:slug>/", include(urls)) for urls in in_a_workspace),
]
