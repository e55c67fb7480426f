from datetime import timedelta

from django.utils import timezone

from citedrag.providers.models import Usage
from runs.models import Run
from sources.models import Document, Paper
from tests.support.pages import html, texts
from tests.support.run_steps import run_in


def test_a_new_server_has_a_status_page(client, staff):
    client.force_login(staff)
    page = client.get("/admin/status").text
    assert "None is running" in page and "No task has failed" in page


def test_the_status_page_counts_queues_failures_storage_and_use(client, staff, workspace, owner):
    old, _failed, _waiting = (run_in(status, workspace, owner) for status in ("completed", "failed", "queued"))
    Run.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(days=40))
    Usage.objects.bulk_create(Usage(workspace=workspace, run_id=old.pk, tokens=each) for each in (1200, 34))
    for title in ("One", "A copy"):
        paper = Paper.objects.create(workspace=workspace, title=title)
        Document.objects.create(workspace=workspace, paper=paper, sha256="a" * 64, size=2048)
    client.force_login(staff)
    page = html(client.get("/admin/status"))
    assert texts(page, "//tr[th='answers']/td[1]") == ["1"]
    assert texts(page, "//tr[th='Files']/td") == ["2.0 KB"]
    assert texts(page, "//td[.='internal_error']") == ["internal_error"]
    assert [each.rpartition(": ")[2] for each in texts(page, "//rect/title")] == ["2", "1,234"]
