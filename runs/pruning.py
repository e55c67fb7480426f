"""Removes the events and intermediate checkpoints of runs that ended long ago. Answers and citations stay."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from citedrag import dispatch
from citedrag.dispatch import tasks
from citedrag.dispatch.database import borrowed
from citedrag.dispatch.models import Task
from runs.models import Event, Run

KEEP = timedelta(days=7)
BATCH = 100


def _due() -> QuerySet[Run]:
    return Run.objects.filter(pruned=False, finished_at__lt=Now() - KEEP)


def queue_if_due() -> None:
    """A worker does the pruning, so that the watchdog stays quick and need not load LangGraph."""
    if _due().exists():
        prunings = Task.objects.filter(subject_id="runs", task_type="prune_runs")
        prunings.exclude(status__in=tasks.OPEN).delete()
        if not prunings.exists():
            dispatch.enqueue("prune_runs", "runs")


@borrowed()
def prune(task: Task) -> None:
    from runs.checkpoints import Saver

    while run_ids := list(_due().order_by("finished_at").values_list("id", flat=True)[:BATCH]):
        task.check_stop()
        Saver().prune([str(run_id) for run_id in run_ids], strategy="keep_latest")
        with transaction.atomic():
            Run.objects.filter(pk__in=run_ids).update(pruned=True)
            Event.objects.filter(run__in=run_ids).delete()
