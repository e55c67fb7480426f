import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from citedrag import logs
from citedrag.providers import budgets
from citedrag.workspaces.models import AuditEntry
from runs import lifecycle
from tests.support.run_steps import fresh, run_in

RUNS = "/admin/runs/run/"


@pytest.fixture
def admin(client, staff):
    client.force_login(staff)
    return client


def test_a_run_is_found_by_any_of_its_ids(admin, workspace, viewer):
    run_in("completed", workspace, viewer)
    with logs.log_context(request_id="of-the-submit"):
        run = run_in("interrupted", workspace, viewer)
    with logs.log_context(request_id="of-the-resume"):
        lifecycle.resume(run, viewer, "continue")
    for term in (run.id, run.session_id, run.task_id, f" {run.client_request_id} ", "of-the-submit", "of-the-resume"):
        assert list(admin.get(RUNS, {"q": term}).context["cl"].result_list) == [run]
    assert not admin.get(RUNS, {"q": "unknown\x00"}, follow=True).status_code >= 500


def test_one_page_shows_tasks_events_and_model_calls_and_takes_no_edit(admin, workspace, viewer):
    run = run_in("interrupted", workspace, viewer, question="<script>?")
    budgets.record(workspace.id, run.id, "small-model", 4321)
    url = reverse("admin:runs_run_change", args=[run.id])
    page = admin.get(url).text
    assert (
        page.count("FAILED worker_lost") == 3 and "run_started × 3" in page and "small-model" in page and "4321" in page
    )
    assert "<script>?" not in page
    assert admin.post(url, {"status": "completed"}).status_code == 403


@pytest.mark.parametrize(
    ("action", "before", "after"),
    [
        ("cancel", "running", "cancelled"),
        ("carry_on", "interrupted", "queued"),
        ("approve", "awaiting_approval", "queued"),
    ],
)
def test_actions_keep_the_rules_of_the_pages(admin, workspace, viewer, action, before, after):
    finished, run = run_in("completed", workspace, viewer), run_in(before, workspace, viewer)
    page = admin.post(RUNS, {"action": action, "index": 0, "_selected_action": [run.id, finished.id]}, follow=True).text
    assert (fresh(run).status, fresh(finished).status) == (after, "completed")
    assert "1 run changed." in page and "finished already" in page and AuditEntry.objects.get().actor == "staff"


@pytest.mark.parametrize("url", [RUNS, "/admin/runs/session/", "/admin/dispatch/task/"])
def test_lists_make_no_more_queries_for_more_rows(admin, workspace, viewer, url):
    counts = []
    for _ in range(2):
        for _ in range(3):
            run_in("completed", workspace, viewer)
        with CaptureQueriesContext(connection) as queries:
            assert admin.get(url).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]
