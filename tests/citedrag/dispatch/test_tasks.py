import os
from datetime import timedelta
from socket import gethostname

import pytest
from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Now
from django.utils import timezone
from django_q.models import OrmQ

from citedrag import dispatch, logs
from citedrag.dispatch import health, registry, tasks, watchdog
from citedrag.dispatch.models import Task, Worker
from citedrag.errors import Refusal
from tests.support import queue

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def lost(monkeypatch):
    """Registers the task type "chore", on a database that has long been up. Gives the codes that on_lost saw."""
    codes = []
    monkeypatch.setattr(registry, "types", dict(registry.types))
    monkeypatch.setattr(watchdog, "DATABASE_START", Value(timezone.now() - timedelta(days=1)))

    def chore(task):
        if task.subject_id == "refuse":
            raise Refusal("no_file", "The file is gone.")
        assert task.subject_id != "crash", "secret"
        assert (logs.current("task_id"), Task.objects.get(pk=task.pk).status) == (str(task.id), "RUNNING")

    dispatch.register(
        "chore",
        chore,
        queue="imports",
        time_limit=100,
        stall_limit=50,
        on_lost=lambda task: codes.append(task.error_code),
    )
    return codes


def ago(seconds):
    return Now() - timedelta(seconds=seconds)


def running(**columns):
    dispatch.enqueue("chore", "x")
    task = queue.claim("imports")
    Task.objects.filter(pk=task.pk).update(**columns)
    return task


def states():
    return list(Task.objects.order_by("created_at").values_list("status", "error_code"))


def test_a_task_and_its_entry_roll_back_with_their_transaction():
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        dispatch.enqueue("chore", "x")
        raise ZeroDivisionError
    assert not Task.objects.exists() and not OrmQ.objects.exists()


def test_tasks_start_in_order_from_their_own_queue_and_only_once():
    first, second = dispatch.enqueue("chore", "1"), dispatch.enqueue("chore", "2")
    tasks.push(first)
    assert states() == [("PENDING", "")] * 2 and queue.claim("answers") is None
    assert [queue.claim("imports") for _ in range(3)] == [first, second, None]


def test_each_failure_ends_its_own_task_only(lost):
    for subject in ("unknown", "crash", "refuse", "fine"):
        dispatch.enqueue("chore", subject)
    Task.objects.filter(subject_id="unknown").update(task_type="from_a_newer_version")
    assert queue.drain("imports") == 4
    assert states() == [
        ("FAILED", "unknown_task_type"),
        ("FAILED", "internal_error"),
        ("FAILED", "no_file"),
        ("SUCCESS", ""),
    ]
    assert "from_a_newer_version" in Task.objects.get(subject_id="unknown").error
    assert "secret" not in Task.objects.get(subject_id="crash").error
    assert lost == ["internal_error", "no_file"]


def test_an_expired_lease_is_taken_back_once_and_cannot_succeed(lost):
    expired, held = running(lease_until=ago(1)), running(worker="other")
    watchdog.watch_running_tasks()
    watchdog.watch_running_tasks()
    assert lost == ["worker_lost"]
    assert (tasks.succeed(expired), tasks.succeed(held)) == (False, True)


def test_leases_do_not_expire_just_after_the_database_starts(lost, monkeypatch):
    monkeypatch.setattr(watchdog, "DATABASE_START", ago(2))
    running(lease_until=ago(60))
    watchdog.watch_running_tasks()
    assert lost == []


@pytest.mark.parametrize(
    ("column", "limit", "reason"), [("started_at", 100, "time_limit"), ("progress_at", 50, "stalled")]
)
def test_a_task_past_a_limit_is_asked_to_stop_and_failed_after_the_grace(lost, column, limit, reason):
    late, in_time = running(**{column: ago(limit + 1)}), running(**{column: ago(limit - 30)})
    watchdog.watch_running_tasks()
    assert dict(Task.objects.values_list("id", "stop_reason")) == {late.id: reason, in_time.id: ""} and lost == []
    Task.objects.filter(pk=late.pk).update(stop_asked_at=ago(11))
    watchdog.watch_running_tasks()
    assert states() == [("FAILED", reason), ("RUNNING", "")] and lost == [reason]


def test_waiting_in_the_queue_is_not_limited():
    Task.objects.filter(pk=dispatch.enqueue("chore", "x").pk).update(created_at=ago(9999))
    queue.claim("imports")
    watchdog.watch_running_tasks()
    assert Task.objects.get().stop_reason == ""


def test_a_task_whose_entry_cannot_be_read_is_queued_again():
    dispatch.enqueue("chore", "x")
    OrmQ.objects.update(payload="signed:with:another-key")
    Task.objects.update(created_at=ago(60))
    assert queue.drain("imports") == 0
    watchdog.requeue_stranded_tasks()
    assert queue.drain("imports") == 1


def test_one_failing_check_does_not_stop_the_others(monkeypatch):
    calls = []
    monkeypatch.setattr(watchdog, "_checks", [])
    watchdog.register(lambda: 1 / 0, 60)
    watchdog.register(lambda: calls.append(1), 60)
    watchdog.tick()
    watchdog.tick()
    assert calls == [1]


def test_health_follows_heartbeats(lost):
    Worker.objects.create(name="test", queue="imports", host=gethostname(), pid=os.getpid(), cluster_pid=1, slots=1)
    running(worker="test")
    assert (health.queues_served(), health.is_ready(1), health.is_wedged(1)) == (
        {"answers": False, "imports": True},
        True,
        False,
    )
    Worker.objects.update(seen_at=ago(31))
    assert (health.queues_served()["imports"], health.is_wedged(1), health.is_wedged(7)) == (False, True, False)
    health.cluster_ended(1)
    assert lost == ["worker_lost"] and not Worker.objects.exists()
