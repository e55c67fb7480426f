"""Every change of a task's status, each a conditional update. Lock a task before the row it works on."""

import logging
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django_q.signing import BadSignature, SignedPackage
from django_q.tasks import async_task

from citedrag import logs
from citedrag.dispatch import registry
from citedrag.dispatch.broker import Broker
from citedrag.dispatch.database import notify
from citedrag.dispatch.models import Task
from citedrag.text import storable
from citedrag.workspaces.models import Workspace

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=10)
STOP_CHANNEL = "task_stop"
OPEN = (Task.Status.PENDING, Task.Status.RUNNING)


def enqueue(
    task_type: str, subject_id: object, *, workspace: Workspace | None = None, time_limit: float | None = None
) -> Task:
    """Write the task record and its queue entry. They commit or roll back with the caller's transaction."""
    kind = registry.types[task_type]
    with transaction.atomic(savepoint=False):
        task = Task.objects.create(
            task_type=task_type,
            subject_id=str(subject_id),
            workspace=workspace,
            queue=kind.queue,
            request_id=logs.current("request_id"),
            time_limit=timedelta(seconds=kind.time_limit if time_limit is None else time_limit),
            stall_limit=timedelta(seconds=kind.stall_limit) if kind.stall_limit else None,
        )
        push(task)
    return task


def push(task: Task) -> None:
    async_task("citedrag.dispatch.execution.execute", str(task.id), broker=Broker(task.queue))


def waiting(queue: str) -> QuerySet[Task]:
    return Task.objects.filter(status=Task.Status.PENDING, queue=queue)


def claim_next(queue: str, worker: str) -> tuple[Task, dict[str, Any]] | None:
    """Take the oldest entry and lease its task in one transaction. Returns the task and django-q2's package."""
    broker = Broker(queue)
    with transaction.atomic():
        while entries := broker.dequeue():
            try:
                package = SignedPackage.loads(entries[0][1])
            except BadSignature:
                logger.error("A queue entry was signed with another secret key. Give every host the same one.")
                continue  # the watchdog queues its task again
            task = Task.objects.filter(pk=package["args"][0])
            if task.filter(status=Task.Status.PENDING).update(
                status=Task.Status.RUNNING,
                worker=worker,
                started_at=Now(),
                progress_at=Now(),
                lease_until=Now() + LEASE,
            ):
                return task.get(), package
    return None


def succeed(task: Task, *, interrupted: bool = False) -> bool:
    """False if the task has lost its lease, in which case the caller's transaction must write no result."""
    running = Task.objects.filter(pk=task.pk, status=Task.Status.RUNNING)
    return bool(running.update(status=Task.Status.SUCCESS, interrupted=interrupted, finished_at=Now()))


def fail(task: Task, code: str, error: str = "") -> bool:
    """End a task, which revokes its lease, and let its type put things right in the same transaction."""
    task.error_code, task.error = code, storable(error)
    with transaction.atomic(), logs.log_context(request_id=task.request_id, task_id=task.id):
        still_open = Task.objects.filter(pk=task.pk, status__in=OPEN)
        if not still_open.update(status=Task.Status.FAILED, error_code=code, error=task.error, finished_at=Now()):
            return False
        logger.info("Task %s ended early: %s", task, code)
        notify(STOP_CHANNEL)
        kind = registry.types.get(task.task_type)
        if kind and kind.on_lost:
            registry.load(kind.on_lost)(task)
    return True


def ask_to_stop(tasks: QuerySet[Task], reason: str) -> None:
    """Set `task.stop` in the workers of running tasks. The watchdog fails those that do not heed it."""
    if tasks.filter(status=Task.Status.RUNNING, stop_reason="").update(stop_reason=reason, stop_asked_at=Now()):
        notify(STOP_CHANNEL)


def withdraw(tasks: QuerySet[Task], reason: str) -> None:
    """The work is no longer wanted: what has not started never will, and the rest is asked to stop."""
    tasks.filter(status=Task.Status.PENDING).update(status=Task.Status.FAILED, error_code=reason, finished_at=Now())
    ask_to_stop(tasks, reason)
