from django.urls import path

from citedrag.server import views

app_name = "server"
urlpatterns = [path("healthz", views.healthz, name="healthz")]
