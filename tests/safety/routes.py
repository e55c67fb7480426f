"""Who may use each URL. A URL with no line here fails `test_every_url_has_an_expectation`."""

import json
from dataclasses import dataclass, field

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from citedrag.workspaces.models import Token

OWNERS = frozenset({"owner"})
EDITORS = OWNERS | {"editor"}
AUTHOR = frozenset({"author"})
MEMBERS = EDITORS | AUTHOR | {"viewer"}
STAFF = frozenset({"staff"})
SIGNED_IN = MEMBERS | STAFF | {"outsider"}
ANYONE = SIGNED_IN | {"anonymous"}


@dataclass
class Call:
    allowed: frozenset
    method: str = "GET"
    data: dict = field(default_factory=dict)  # "{name}" in a value is filled from `arguments`; "FILE" is an upload
    run: str = "answer"  # which of the world's runs the URL names
    status: int | None = None  # for those allowed, where it is a refusal for another reason
    denied: int = 403  # for the other members


def post(allowed, run="answer", status=None, denied=403, **data):
    return Call(allowed, "POST", data, run, status, denied)


def get(allowed, run="answer", status=None, **data):
    return Call(allowed, "GET", data, run, status)


CHOSEN = {"paper_ids": "{paper_id}"}
QUESTION = {"client_request_id": "new", "question": "Why?"}

PAGES = {
    "server:healthz": [get(ANYONE, status=503)],  # no cluster runs here
    "workspaces:home": [get(SIGNED_IN)],
    "workspaces:login": [get(ANYONE)],
    "workspaces:logout": [post(ANYONE)],
    "workspaces:forgot": [get(ANYONE), post(ANYONE, email="a@example.org")],
    "workspaces:reset": [get(ANYONE)],
    "workspaces:setup": [get(ANYONE, status=404), post(ANYONE, status=404)],
    "workspaces:invitation": [get(ANYONE), post(ANYONE)],
    "workspaces:preferences": [get(SIGNED_IN), post(SIGNED_IN, theme="dark")],
    "workspaces:password": [get(SIGNED_IN), post(SIGNED_IN)],
    "workspaces:create": [get(STAFF), post(STAFF, name="New")],
    "workspaces:settings": [get(OWNERS), post(OWNERS, name="New")],
    "workspaces:clear": [post(OWNERS, confirm="lab")],
    "workspaces:delete": [post(OWNERS, confirm="lab")],
    "workspaces:members": [get(MEMBERS)],
    "workspaces:invite": [post(OWNERS, role="1")],
    "workspaces:withdraw": [post(OWNERS)],
    "workspaces:set_role": [post(OWNERS, role="3")],
    "workspaces:remove_member": [post(OWNERS | AUTHOR)],
    "workspaces:tokens": [get(MEMBERS), post(MEMBERS, name="New", scope="1")],
    "workspaces:revoke_token": [post(OWNERS | AUTHOR, denied=404)],
    "runs:ask": [get(MEMBERS, **CHOSEN), post(MEMBERS, **QUESTION)],
    "runs:ask_about": [post(MEMBERS, **CHOSEN)],
    "runs:conversations": [get(MEMBERS, q="enrolled")],
    "runs:conversation": [get(MEMBERS, run) for run in ("answer", "report", "table", "paused", "interrupted")],
    "runs:rename": [post(AUTHOR, title="New")],
    "runs:share": [post(AUTHOR, shared="0")],
    "runs:delete": [post(AUTHOR | OWNERS)],
    "runs:turn": [get(MEMBERS)],
    "runs:draft": [post(MEMBERS, text="Text")],
    "runs:trace": [get(MEMBERS), get(MEMBERS, "report")],
    "runs:cancel": [post(AUTHOR | EDITORS, "paused")],
    "runs:continue": [post(AUTHOR | EDITORS, "interrupted", destination="{destination}")],
    "runs:rate": [post(AUTHOR, rating="1")],
    "runs:again": [post(MEMBERS, client_request_id="new")],
    "runs:citation": [get(MEMBERS)],
    "runs:citing": [get(MEMBERS)],
    "research:approvals": [get(MEMBERS)],
    "research:decide": [post(AUTHOR | EDITORS, "paused", action="approve", task="Why?", destination="{destination}")],
    "research:progress": [get(MEMBERS, "paused")],
    "research:table": [get(MEMBERS, "table")],
    "research:extend": [get(AUTHOR, "table"), post(AUTHOR, "table", start="1", columns="Why?", client_request_id="n")],
    "research:cell": [get(MEMBERS, "table"), post(AUTHOR | EDITORS, "table", value="New")],
    "research:export_run": [get(MEMBERS)],
    "research:export_session": [get(MEMBERS)],
    "research:export_papers": [post(MEMBERS, format="bib", **CHOSEN)],
    "library:search": [get(MEMBERS, q="patients note")],
    "library:papers": [get(MEMBERS)],
    "library:filter_lists": [get(MEMBERS)],
    "library:tag": [post(EDITORS, tag="new", **CHOSEN)],
    "library:reindex": [post(EDITORS, **CHOSEN)],
    "library:remove": [post(EDITORS, **CHOSEN)],
    "library:paper": [get(MEMBERS)],
    "library:edit": [get(EDITORS), post(EDITORS, title="New")],
    "library:attach": [post(EDITORS, files="FILE")],
    "library:passage": [get(MEMBERS)],
    "library:document": [get(MEMBERS)],
    "library:original": [get(MEMBERS)],
    "library:page_image": [get(MEMBERS)],
    "search:progress": [get(MEMBERS)],
    "imports:add": [get(EDITORS), post(EDITORS, files="FILE")],
    "imports:samples": [post(EDITORS)],
    "imports:history": [get(EDITORS)],
    "imports:job": [get(EDITORS)],
    "imports:add_more": [post(EDITORS - OWNERS, denied=(403, 404), files="FILE")],  # only whoever began the upload
    "imports:cancel": [post(EDITORS)],
    "imports:retry": [post(EDITORS)],
    "imports:sources": [get(EDITORS)],
    "imports:connect": [get(EDITORS), post(EDITORS, status=422)],
    "imports:source": [get(EDITORS)],
    "imports:filters": [get(EDITORS)],
    "imports:start": [post(EDITORS, collection="")],
    "imports:remove": [post(EDITORS)],
    "imports:refresh": [post(EDITORS)],
    "imports:settings": [get(EDITORS), post(EDITORS, refresh_minutes="0")],
    "imports:check": [post(EDITORS, refresh_minutes="0")],
    "imports:unfollow": [post(EDITORS)],
    "imports:disconnect": [post(EDITORS)],
}

API = {
    "api:api-root": [get(ANYONE, status=404)],
    "api:openapi-json": [get(ANYONE)],
    "api:openapi-view": [get(ANYONE)],
    "api:list_papers": [get(MEMBERS)],
    "api:get_paper": [get(MEMBERS)],
    "api:edit_paper": [Call(EDITORS, "PATCH", {"title": "New"})],
    "api:remove_paper": [Call(EDITORS, "DELETE")],
    "api:search": [get(MEMBERS, q="patients", rerank="false")],
    "api:upload": [post(EDITORS, files="FILE")],
    "api:attach": [post(EDITORS, files="FILE")],
    "api:import_identifiers": [post(EDITORS, kind="arxiv", text="1706.03762")],
    "api:import_bibliography": [post(EDITORS, file="FILE")],
    "api:get_import": [get(EDITORS)],
    "api:cancel_import": [post(EDITORS)],
    "api:retry_import": [post(EDITORS)],
    "api:list_sources": [get(EDITORS)],
    "api:import_from_source": [post(EDITORS, collection="")],
    "api:refresh_source": [post(EDITORS)],
    "api:submit_run": [post(MEMBERS, **QUESTION)],
    "api:get_run": [get(MEMBERS)],
    "api:get_status": [get(MEMBERS)],
    "api:get_result": [get(MEMBERS)],
    "api:cancel_run": [post(AUTHOR | EDITORS, "paused")],
    "api:resume_run": [post(AUTHOR | EDITORS, "paused", action="approve")],
    "api:rate_run": [Call(AUTHOR, "PUT", {"rating": 1})],
    "api:list_sessions": [get(MEMBERS)],
    "api:get_session": [get(MEMBERS)],
    "api:change_session": [Call(AUTHOR, "PATCH", {"shared": False})],
    "api:delete_session": [Call(AUTHOR | OWNERS, "DELETE")],
    "api:get_table": [get(MEMBERS, "table")],
    "api:correct_cell": [Call(AUTHOR | EDITORS, "PUT", {"value": "New"}, "table")],
    "api:extend_table": [post(AUTHOR, "table", client_request_id="new", columns=["Why?"])],
    "api:export_run": [get(MEMBERS, format="md")],
    "api:export_session": [get(MEMBERS, format="md")],
    "api:export_papers": [get(MEMBERS, format="bib")],
}

ROUTES = PAGES | API
CALLS = [(name, call) for name, calls in ROUTES.items() for call in calls]


def patterns(resolver=None, prefix="", namespace=""):
    """Each URL as (its name or None, its whole route, the names of its parameters)."""
    for each in (resolver or get_resolver()).url_patterns:
        route = prefix + str(each.pattern)
        if isinstance(each, URLResolver):
            yield from patterns(each, route, f"{namespace}{each.namespace}:" if each.namespace else namespace)
        else:
            parameters = [part.partition(">")[0].rpartition(":")[2] for part in route.split("<")[1:]]
            yield each.name and namespace + each.name, route, parameters


PARAMETERS = {name: parameters for name, _route, parameters in patterns()}


def arguments(world, call):
    run, author = getattr(world, call.run), world.users["author"]
    return {
        "slug": "lab",
        "run_id": run.pk,
        "session_id": run.session_id,
        "paper_id": world.paper.pk,
        "document_id": world.document.pk,
        "passage_id": world.document.passages.first().pk,
        "job_id": world.job.pk,
        "import_id": world.job.pk,
        "source_id": world.source.pk,
        "handle": world.source.pk,
        "user_id": author.pk,
        "token_id": Token.objects.get(membership__user=author).pk,
        "invitation_id": world.invitation.pk,
        "secret": world.invitation_secret,
        "destination": world.paused.destination,
        "kind": "zotero_web",
        "file_format": "md",
        "number": 1,
        "column": 1,
        "uidb64": "MQ",
        "token": "wrong",
    }


_HANDLER = Client().handler  # shared, since a new one lists every static file


def client_of(world, who):
    client = Client()
    client.handler = _HANDLER
    client.cookies.load(world.cookies[who])
    return client


def send(world, who, name, call, *, follow=False, headers=None, after=None, **changed):
    """Whatever the request changes is rolled back, once `after` has had a look."""
    values, headers = arguments(world, call) | changed, dict(headers or {})
    address = reverse(name, kwargs={each: values[each] for each in PARAMETERS[name]})
    data = {key: _filled(value, values) for key, value in call.data.items()}
    options = {}
    if name in API:
        if who in world.tokens:  # the cookie is sent too, and must count for nothing
            headers["Authorization"] = f"Bearer {world.tokens[who]}"
        if call.method != "GET" and "FILE" not in call.data.values():
            data, options = json.dumps(data), {"content_type": "application/json"}
    with transaction.atomic():
        method = getattr(client_of(world, who), call.method.lower())
        response = method(address, data, follow=follow, headers=headers, **options)
        if after:
            after()
        transaction.set_rollback(True)
    return response


def _filled(value, values):
    if value == "FILE":
        return SimpleUploadedFile("more.txt", b"Bees dance on the comb.")
    return value.format(**values) if isinstance(value, str) else value
