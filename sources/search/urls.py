from django.urls import path

from sources.search import views

app_name = "search"
urlpatterns = [path("index-progress/", views.progress, name="progress")]
