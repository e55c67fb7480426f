from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone
from django_q.models import Schedule

from citedrag.dispatch import execution, tasks
from sources import upkeep
from sources.imports import configuring, jobs, schedules, worker
from sources.imports.listing import Selection
from sources.models import ImportJob
from tests.sources.imports.steps import about, finish, found, sent, while_embedding
from tests.support.queue import claim, drain
from tests.support.run_steps import race

pytestmark = pytest.mark.usefixtures("models_dir")


@pytest.fixture(autouse=True)
def one_worker(settings):
    settings.WORKERS = settings.WORKERS | {"imports": 1}


@pytest.fixture
def job(workspace, editor):
    return jobs.start_upload(workspace, editor, sent({f"{word}.txt": about(word) for word in ("swifts", "terns")}))


def lose_worker(job, code="worker_lost"):
    task = claim("imports")
    rows = worker.claim(job, task)
    tasks.fail(task, code)
    return [row.label for row in rows]


def test_a_cancelled_import_commits_nothing_more_and_can_be_taken_up_again(job, workspace, editor, monkeypatch):
    with monkeypatch.context() as patch:
        while_embedding(patch, lambda: jobs.cancel(job))
        assert set(finish(job).values()) == {"skipped cancelled"}
    assert job.status == "cancelled" and not workspace.papers.exists()

    assert set(finish(jobs.retry(job, editor)).values()) == {"created"}


def test_an_import_carries_on_after_its_worker_is_lost(job):
    assert lose_worker(job) == ["swifts.txt", "terns.txt"]

    assert set(finish(job).values()) == {"created"}


def test_an_item_that_keeps_killing_its_worker_is_given_up_alone(job):
    assert [lose_worker(job) for _ in range(3)][1:] == [["swifts.txt"], ["swifts.txt"]]

    assert finish(job) == {"swifts.txt": "failed worker_lost", "terns.txt": "created"}


def test_restarts_count_against_no_item(job):
    for _ in range(5):
        lose_worker(job, "shutdown")

    assert set(finish(job).values()) == {"created"}


def test_a_worker_that_was_given_up_for_lost_cannot_commit(job, workspace, monkeypatch):
    task = claim("imports")
    with monkeypatch.context() as patch:
        while_embedding(patch, lambda: tasks.fail(task, "worker_lost"))
        execution.perform(task)
    assert not workspace.papers.exists()

    assert set(finish(job).values()) == {"created"}


def test_a_job_left_without_a_task_is_revived(job):
    tasks.succeed(claim("imports"))
    upkeep.revive_jobs()

    assert set(finish(job).values()) == {"created"}


def test_a_listing_starts_again_after_a_crash_but_not_for_ever(folder, root, editor):
    (root / "a.txt").write_bytes(about("swifts"))
    for losses, status in ((2, "done"), (3, "failed")):
        job = jobs.start(folder.source, editor, Selection(collection=""))
        for _ in range(losses):
            tasks.fail(claim("imports"), "worker_lost")
        finish(job)
        assert job.status == status


def test_a_long_import_gives_way_to_a_later_one(job, workspace, editor, monkeypatch):
    monkeypatch.setattr(worker, "BATCH_ITEMS", 1)
    monkeypatch.setattr(worker, "TURN_SECONDS", 0)
    later = jobs.start_upload(workspace, editor, sent({"geese.txt": about("geese")}))
    finish(job)

    assert later.items.get().finished_at < job.items.get(label="terns.txt").finished_at


def test_a_slow_old_import_does_not_undo_a_newer_one(web, library, editor):
    key = library.add_item("Old title")
    jobs.start(web.source, editor, Selection(keys=[key]))
    execution.perform(claim("imports"))
    slow = claim("imports")
    library.edit(key, title="New title")
    web.run(keys=[key])
    execution.perform(slow)

    assert web.paper(key).title == "New title"


@pytest.mark.django_db(transaction=True)
def test_a_due_schedule_refreshes_once_however_long_it_was_missed(folder, root, workspace, editor):
    folder.run(collection="", follow=True)
    folder.source.refresh_minutes = 60
    configuring.save(folder.source, editor)
    (root / "a.txt").write_bytes(about("swifts"))
    refreshes = ImportJob.objects.filter(action="refresh")
    schedules.run_due()
    assert not refreshes.exists()

    Schedule.objects.update(next_run=timezone.now() - timedelta(days=3))
    for _ in range(2):
        schedules.run_due()
        drain("imports")
    assert refreshes.count() == 1 and found(workspace, "swifts")

    configuring.disconnect(folder.source, editor, remove_papers=False)
    assert not Schedule.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_workers_that_claim_at_once_each_get_an_item(workspace, editor, settings, monkeypatch):
    settings.WORKERS = {"imports": 4}
    monkeypatch.setattr(worker, "BATCH_BYTES", 0)
    job = jobs.start_upload(workspace, editor, sent({f"{number}.txt": about(number) for number in range(4)}))

    claimed = race(*(partial(worker.claim, job, claim("imports")) for _ in range(4)))
    assert sorted(row.label for (row,) in claimed) == ["0.txt", "1.txt", "2.txt", "3.txt"]
