"""Every URL, as everybody."""

import asyncio
import re

import httpx2
import pytest
from django.contrib import admin

from citedrag.asgi import application
from citedrag.workspaces.models import Role, Token
from runs.events import routing
from runs.models import Session
from tests.safety import routes
from tests.safety.routes import ANYONE, API, CALLS, MEMBERS, PARAMETERS, ROUTES, STAFF, client_of, send

pytestmark = pytest.mark.django_db

OWNED = {"run_id", "session_id", "paper_id", "document_id", "passage_id", "job_id", "import_id", "source_id", "handle"}
OWNED |= {"user_id", "token_id", "invitation_id"}


def each_call(keep=lambda name, call: True):
    kept = [(name, call) for name, call in CALLS if keep(name, call)]
    return pytest.mark.parametrize(("name", "call"), kept, ids=[f"{call.method} {name}" for name, call in kept])


def outcome(response):
    to_sign_in = response.status_code == 302 and re.match(r"(/admin)?/login/?\?next=", response["Location"])
    return "sign in" if to_sign_in else "ok" if response.status_code < 400 else response.status_code


def expected(who, name, call):
    if who in call.allowed:
        return [call.status or "ok"]
    if name in API and who in ("anonymous", "staff"):  # neither has a token
        return [401]
    if who == "anonymous":
        return ["sign in"]
    if who not in MEMBERS and call.allowed != STAFF:
        return [404]
    return call.denied if isinstance(call.denied, tuple) else [call.denied]


def test_every_url_has_an_expectation():
    found = {name or route for name, route, _parameters in routes.patterns() if not route.startswith("admin/")}
    assert found == {*ROUTES, "mcp"}
    assert [str(each.pattern) for each in routing.urlpatterns] == ["api/v1/runs/<uuid:run_id>/events"]


@each_call()
def test_only_those_named_get_through(world, name, call):
    got = {who: outcome(send(world, who, name, call)) for who in ANYONE}
    assert {who: result for who, result in got.items() if result not in expected(who, name, call)} == {}


@each_call(lambda name, call: "slug" in PARAMETERS[name] and OWNED.intersection(PARAMETERS[name]))
def test_an_id_does_not_open_in_another_workspace(world, name, call):
    assert outcome(send(world, "outsider", name, call, slug="other")) == 404


@each_call(lambda name, call: "paper_ids" in call.data)
def test_a_form_cannot_name_the_papers_of_another_workspace(world, name, call):
    def state():
        return list(world.lab.papers.order_by("pk").values()), list(world.job.items.model.objects.values("pk"))

    before, later = state(), []
    response = send(world, "outsider", name, call, slug="other", follow=True, after=lambda: later.append(state()))
    assert later == [before]
    assert b"Zorbamab" not in response.content


@each_call(lambda name, call: {"run_id", "session_id"}.intersection(PARAMETERS[name]))
def test_a_private_conversation_is_its_authors_alone(world, name, call):
    Session.objects.update(shared=False)
    assert {outcome(send(world, who, name, call)) for who in ("viewer", "editor", "owner")} == {404}
    assert outcome(send(world, "author", name, call)) == "ok"


@pytest.mark.parametrize("name", ["runs:conversations", "runs:citing", "research:approvals", "api:list_sessions"])
def test_no_list_shows_a_private_conversation(world, name):
    def shown():
        return "How many patients" in send(world, "owner", name, ROUTES[name][0]).text

    assert shown()
    Session.objects.update(shared=False)
    assert not shown()


@pytest.mark.parametrize("name", ["runs:ask", "api:submit_run"])
def test_nobody_adds_a_turn_to_anothers_conversation(world, name):
    call = routes.post(MEMBERS, session_id="{session_id}", **routes.QUESTION)
    assert outcome(send(world, "author", name, call)) == "ok"
    assert outcome(send(world, "owner", name, call)) == 403
    assert outcome(send(world, "outsider", name, call, slug="other")) == 404


@each_call(lambda name, call: name in API and call.method != "GET" and "owner" in call.allowed != MEMBERS)
def test_a_token_that_only_reads_has_none_of_its_members_greater_rights(world, name, call):
    Token.objects.update(scope=Role.VIEWER)
    assert outcome(send(world, "owner", name, call)) == 403


def test_the_whole_admin_is_for_staff(world):
    addresses = {
        "/" + re.sub(r"\(\?P<(\w+)>[^)]*\)|<[^>]*>", lambda part: "runs" if part[1] else "1", route).strip("$")
        for _name, route, _parameters in routes.patterns()
        if route.startswith("admin/")
    }
    addresses = {each.replace("^", "") for each in addresses} - {"/admin/login/", "/admin/logout/"}
    assert len(addresses) > 5 * len(admin.site._registry)
    for who in ANYONE - STAFF:
        client = client_of(world, who)
        got = {
            (method.__name__, each): outcome(method(each)) for each in addresses for method in (client.get, client.post)
        }
        assert {key: result for key, result in got.items() if result != "sign in"} == {}


def test_staff_still_need_a_password_at_the_one_sign_in_page(world):
    assert client_of(world, "anonymous").post("/admin/login/?next=/admin/")["Location"] == "/login?next=/admin/"


def through_asgi(method, path, **options):
    async def exchange():
        async with httpx2.AsyncClient(transport=httpx2.ASGITransport(application), base_url="http://localhost") as http:
            return await http.request(method, path, **options)

    return asyncio.run(exchange())


def credentials(world, who, by):
    if by == "cookie":
        return {"Cookie": "; ".join(f"{name}={value}" for name, value in world.cookies[who].items())}
    return {"Authorization": f"Bearer {world.tokens.get(who, 'crg_wrong')}"}


@pytest.mark.parametrize("by", ["cookie", "token"])
def test_the_event_stream(world, by):
    def statuses(run):
        path = f"/api/v1/runs/{run.pk}/events"
        return {who: through_asgi("GET", path, headers=credentials(world, who, by)).status_code for who in ANYONE}

    strangers = {"anonymous": 401, "outsider": 404, "staff": 404 if by == "cookie" else 401}
    assert statuses(world.answer) == dict.fromkeys(MEMBERS, 200) | strangers
    assert statuses(world.private) == dict.fromkeys(MEMBERS, 404) | {"author": 200} | strangers


def test_mcp(world):
    def call(who, by, tool, **arguments):
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        headers = credentials(world, who, by) | {"Accept": "application/json, text/event-stream"}
        return through_asgi("POST", "/mcp", headers=headers, json=body)

    passage = world.document.passages.first().pk
    assert {call(who, "cookie", "list_papers").status_code for who in ANYONE} == {401}
    assert call("anonymous", "token", "list_papers").status_code == 401
    for who in world.tokens:
        replies = [
            call(who, "token", "list_papers"),
            call(who, "token", "read_passage", passage_id=passage),
            call(who, "token", "search", query="patients", paper_ids=[str(world.paper.pk)]),
        ]
        assert [(each.status_code, "Zorbamab" in each.text) for each in replies] == [(200, who in MEMBERS)] * 3
