"""Event streams go to their channels consumer, which holds no thread; everything else goes to Django."""

import os

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "citedrag.settings")
django_application = get_asgi_application()

from citedrag.server.web import bodies, proxy  # noqa: E402 - these import models
from runs.events.routing import urlpatterns as stream_patterns  # noqa: E402

routes = URLRouter([*stream_patterns, re_path("", django_application)])  # type: ignore[arg-type]
application = ProtocolTypeRouter({"http": proxy.behind_proxy(bodies.from_disk(routes))})
