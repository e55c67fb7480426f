from django.urls import path

from sources.imports.views import adding, browsing, sources

app_name = "imports"

urlpatterns = [
    path("add/", adding.add, name="add"),
    path("add/samples/", adding.samples, name="samples"),
    path("imports/", adding.history, name="history"),
    path("imports/<uuid:job_id>/", adding.job, name="job"),
    path("imports/<uuid:job_id>/add/", adding.add, name="add_more"),
    path("imports/<uuid:job_id>/cancel/", adding.cancel, name="cancel"),
    path("imports/<uuid:job_id>/retry/", adding.retry, name="retry"),
    path("sources/", sources.overview, name="sources"),
    path("sources/new/<slug:kind>/", sources.connect, name="connect"),
    path("sources/<slug:handle>/", browsing.source, name="source"),
    path("sources/<slug:handle>/filters/", browsing.filters, name="filters"),
    path("sources/<slug:handle>/import/", browsing.start, name="start"),
    path("sources/<slug:handle>/remove/", browsing.remove, name="remove"),
    path("sources/<slug:handle>/refresh/", sources.refresh, name="refresh"),
    path("sources/<slug:handle>/settings/", sources.settings, name="settings"),
    path("sources/<slug:handle>/check/", sources.check, name="check"),
    path("sources/<slug:handle>/unfollow/", sources.unfollow, name="unfollow"),
    path("sources/<slug:handle>/disconnect/", sources.disconnect, name="disconnect"),
]
