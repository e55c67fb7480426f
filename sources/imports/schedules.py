"""Work that recurs, kept as django-q2 schedules: refreshing sources, and asking Crossref about retractions."""

import logging
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django_q.brokers import Broker
from django_q.models import Schedule
from django_q.scheduler import scheduler
from django_q.signing import SignedPackage

from citedrag import dispatch
from citedrag.workspaces.models import Workspace
from sources.imports import jobs
from sources.models import Source

logger = logging.getLogger(__name__)

RETRACTIONS_TASK = "import.retractions"
_REFRESH, _RETRACTIONS = f"{__name__}.refresh", f"{__name__}.check_retractions"


def apply(source: Source) -> None:
    forget([source])
    if minutes := source.refresh_minutes:
        Schedule.objects.create(
            name=_name(source),
            func=_REFRESH,
            args=repr(str(source.pk)),
            schedule_type=Schedule.MINUTES,
            minutes=minutes,
            next_run=timezone.now() + timedelta(minutes=minutes),
        )


def forget(sources: Iterable[Source]) -> None:
    Schedule.objects.filter(name__in=[_name(source) for source in sources]).delete()


def _name(source: Source) -> str:
    return f"refresh {source.pk}"


def refresh(source_id: str) -> None:
    if source := Source.objects.filter(pk=source_id).first():
        jobs.refresh(source, None)


def check_retractions() -> None:
    for workspace in Workspace.objects.filter(enrich_metadata=True):
        dispatch.enqueue(RETRACTIONS_TASK, workspace.pk, workspace=workspace)


def add_standing_schedule() -> None:
    daily = {"schedule_type": Schedule.DAILY, "next_run": timezone.now() + timedelta(days=1)}
    # A fixed id, so that hosts which start together add it once.
    Schedule.objects.get_or_create(pk=-1, defaults={"name": "check retractions", "func": _RETRACTIONS, **daily})


def run_due() -> None:
    """Any number of hosts may call it: the scheduler locks each schedule as it moves it on."""
    if Schedule.objects.filter(next_run__lt=timezone.now()).exists():
        scheduler(_Dispatcher())


class _Dispatcher(Broker):
    """Our queues hold only task records, so a due call is made at once. All it does is dispatch a task."""

    def enqueue(self, task: str) -> None:
        package = SignedPackage.loads(task)
        try:
            with transaction.atomic():
                {_REFRESH: refresh, _RETRACTIONS: check_retractions}[package["func"]](*package["args"])  # type: ignore[operator]
        except Exception:
            logger.exception("Could not start the schedule “%s”", package["group"])  # the others still run
