"""Periodic checks that need no client and no worker. Every host may run them at once."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import DateTimeField, F, Func, QuerySet
from django.db.models.functions import Now
from django_q.models import OrmQ

from citedrag.dispatch import database, registry, tasks
from citedrag.dispatch.models import Task, Worker

logger = logging.getLogger(__name__)

GRACE = timedelta(seconds=10)
KEEP_IMPORT_TASKS = timedelta(days=30)
DATABASE_START = Func(function="pg_postmaster_start_time", output_field=DateTimeField())


@dataclass
class Check:
    call: Callable[[], object]
    every_seconds: float
    due: float = 0


_checks: list[Check] = []


def register(call: Callable[[], object], every_seconds: float) -> None:
    _checks.append(Check(call, every_seconds))


def tick() -> None:
    """Run the checks that are due. It never raises."""
    for check in _checks:
        if time.monotonic() < check.due:
            continue
        check.due = time.monotonic() + check.every_seconds
        try:
            with database.borrowed():
                check.call()
        except database.OUTAGE as error:
            logger.warning("The watchdog could not reach the database: %s", error)
            return
        except Exception:
            logger.exception("A watchdog check failed")


def watch_running_tasks() -> None:
    running = Task.objects.filter(status=Task.Status.RUNNING)
    if not running.exists():
        return
    # Workers could not renew while the database was down, so they get one lease's time after it starts.
    _fail_each(running.alias(up=DATABASE_START).filter(lease_until__lt=Now(), up__lt=Now() - tasks.LEASE))
    _fail_each(running.filter(stop_asked_at__lt=Now() - GRACE))
    unlocked = running.select_for_update(skip_locked=True, no_key=True)
    with transaction.atomic():
        overdue = unlocked.filter(started_at__lt=Now() - F("time_limit"))
        tasks.ask_to_stop(Task.objects.filter(pk__in=overdue), "time_limit")
        stalled = unlocked.filter(progress_at__lt=Now() - F("stall_limit"), lease_until__gt=Now())
        tasks.ask_to_stop(Task.objects.filter(pk__in=stalled), "stalled")


def bury(workers: QuerySet[Worker]) -> None:
    """Take back the tasks of workers that are known to be dead."""
    _fail_each(Task.objects.filter(status=Task.Status.RUNNING, worker__in=workers.values("name")))
    workers.delete()


def _fail_each(lost: QuerySet[Task]) -> None:
    for task_id in lost.values_list("id", flat=True):
        try:
            with transaction.atomic():
                if task := lost.select_for_update(skip_locked=True, no_key=True).filter(pk=task_id).first():
                    tasks.fail(task, task.stop_reason or "worker_lost")
        except database.OUTAGE:
            raise
        except Exception:
            logger.exception("Could not take back task %s", task_id)  # and it must not hold up the others


def requeue_stranded_tasks() -> None:
    """A pending task in an empty queue has lost its entry. A second entry would be harmless: one claim wins."""
    for queue in registry.QUEUES:
        if not OrmQ.objects.filter(key=queue).exists():
            for task in tasks.waiting(queue).filter(created_at__lt=Now() - tasks.LEASE).order_by("created_at"):
                tasks.push(task)


def forget_old_records() -> None:
    Worker.objects.filter(seen_at__lt=Now() - timedelta(minutes=10)).delete()
    old = Task.objects.filter(queue=registry.IMPORTS, finished_at__lt=Now() - KEEP_IMPORT_TASKS)
    Task.objects.filter(pk__in=old.values("id")[:5000]).delete()


register(watch_running_tasks, 0.5)
register(requeue_stranded_tasks, 10)
register(forget_old_records, 600)
