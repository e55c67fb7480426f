from django.contrib import admin
from django.urls import include, path

from citedrag.api.app import api

urlpatterns = [
    path("admin/", admin.site.urls),
    path("api/v1/", api.urls),
    path("", include("citedrag.server.urls")),
    path("", include("citedrag.workspaces.urls")),
]
