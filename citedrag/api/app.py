"""The JSON API, version 1."""

from ninja import NinjaAPI

from citedrag.api import errors
from citedrag.api.auth import BearerToken

api = NinjaAPI(title="citedrag", version="1", urls_namespace="api", auth=BearerToken())
errors.install(api)
