import uuid

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from citedrag.workspaces import tokens
from citedrag.workspaces.models import Role
from runs.models import Run, Status
from tests.support.run_steps import Attempt, queued, run_in, team_profile

BODY = {"client_request_id": "one", "question": "Do bees dance?"}


def api_of(user):
    token = tokens.issue(user.memberships.get(), "test", Role.VIEWER)
    client = Client(headers={"Authorization": f"Bearer {token}"})

    def call(method, path, body=None):
        reply = getattr(client, method)(f"/api/v1{path}", body, content_type="application/json")
        assert reply.json()["request_id"] == reply["X-Request-ID"]
        return reply

    return call


@pytest.fixture
def api(viewer):
    return api_of(viewer)


def test_submit_answers_201_200_409_and_429(api, settings):
    settings.MAX_QUEUED_RUNS = 1
    changes = [{}, {"session_id": None, "filters": {"tags": []}}, {"question": "Other?"}, {"client_request_id": "two"}]
    new, repeat, conflict, full = (api("post", "/workspaces/lab/runs", BODY | change) for change in changes)
    assert [reply.status_code for reply in (new, repeat, conflict, full)] == [201, 200, 409, 429]
    assert new.json()["run_id"] == repeat.json()["run_id"] and full["Retry-After"] == "5"
    assert api("get", f"/runs/{new.json()['run_id']}/status").json()["status"] == "PENDING"


@pytest.mark.parametrize(
    "change",
    [
        {"filters": {"year": 2020}},
        {"provider": {"base_url": "x", "api_key": "sk-own"}},
        {"provider": {"api_key": "sk-own\n"}},
        {"question": " "},
    ],
)
def test_what_cannot_be_honoured_is_refused_without_echoing_the_key(api, change):
    team_profile()
    reply = api("post", "/workspaces/lab/runs", BODY | change)
    assert reply.status_code in (400, 422) and "sk-own" not in reply.text and not Run.objects.exists()


@pytest.mark.parametrize("status", Status.values)
def test_reading_writes_nothing_and_only_a_committed_run_has_an_answer(api, workspace, viewer, status):
    run = run_in(status, workspace, viewer)
    with CaptureQueriesContext(connection) as queries:
        shown, task, result = (api("get", f"/runs/{run.id}{part}").json() for part in ("", "/status", "/result"))
    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    assert shown["status"] == status and task["interrupted"] == (status == "awaiting_approval")
    assert bool(shown["answer"]) == bool(result["answer"]) == result["committed"] == (status == "completed")


def test_when_nothing_is_found_the_answer_says_so(api, workspace, viewer):
    queued(workspace, viewer)
    notices = [{"code": "not_found", "searched": 3, "without_text": 1}]
    run = Attempt().commit(answer="", outcome="not_found", citations=[], notices=notices)
    assert "3 papers were searched" in api("get", f"/runs/{run.id}").json()["answer"]


def test_a_private_run_looks_like_none_at_all(workspace, viewer, owner):
    api, run = api_of(owner), run_in("interrupted", workspace, viewer)
    calls = [("get", "", None), ("get", "/status", None), ("get", "/result", None), ("post", "/cancel", None)]
    calls += [("post", "/resume", {"action": "continue"}), ("put", "/rating", {"rating": 1})]
    for method, part, body in calls:
        hidden, missing = (api(method, f"/runs/{each}{part}", body) for each in (run.id, uuid.uuid4()))
        assert (hidden.status_code, hidden.json()["error"]) == (404, missing.json()["error"])


def test_rejecting_a_plan_cancels_its_run(api, workspace, viewer):
    path = f"/runs/{run_in('awaiting_approval', workspace, viewer).id}/resume"
    assert api("post", path, {"action": "reject"}).json()["status"] == "cancelled"
    assert api("post", path, {"action": "approve"}).status_code == 409
