from django.urls import path

from runs.events.consumer import EventStream

urlpatterns = [path("api/v1/runs/<uuid:run_id>/events", EventStream.as_asgi())]
