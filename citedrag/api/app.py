"""The JSON API, version 1."""

from ninja import NinjaAPI

from citedrag.api import errors, papers, runs, search
from citedrag.api.auth import BearerToken

api = NinjaAPI(title="citedrag", version="1", urls_namespace="api", auth=BearerToken())
errors.install(api)
for module in (papers, search, runs):
    api.add_router("", module.router)
