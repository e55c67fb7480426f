"""The JSON API, version 1."""

from ninja import NinjaAPI, Swagger

from citedrag.api import errors, exports, imports, papers, runs, search, sessions, tables
from citedrag.api.auth import BearerToken

api = NinjaAPI(
    title="citedrag",
    version="1",
    urls_namespace="api",
    auth=BearerToken(),
    docs=Swagger(settings={"validatorUrl": None}),  # or the page would send its address to swagger.io
)
errors.install(api)
for module in (papers, search, imports, runs, sessions, tables, exports):
    api.add_router("", module.router)
