from django.contrib import admin
from django.urls import include, path

from citedrag.api.app import api

in_a_workspace = ["sources.library.urls", "sources.search.urls"]

urlpatterns = [
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
    path("", include("citedrag.server.urls")),
    path("", include("citedrag.workspaces.urls")),
    *(path("w/<slug:slug>/", include(urls)) for urls in in_a_workspace),
]
