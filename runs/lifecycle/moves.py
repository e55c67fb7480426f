"""The conditional update behind every change of status, and the way into the queue."""

import logging
from collections.abc import Iterable
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from citedrag import logs
from citedrag.dispatch import registry, tasks
from citedrag.dispatch.models import Task
from citedrag.errors import Refusal
from citedrag.providers import budgets
from citedrag.providers.chat.types import Resolved
from runs.models import LIVE, Mode, Run, Status

logger = logging.getLogger(__package__)

RETRY_AFTER_SECONDS = 5


def move(run: Run, before: Iterable[str], status: Status, **changes: Any) -> bool:
    changes = {"status": status, "error_code": "", "error_detail": "", **changes}
    if status not in LIVE:
        changes["finished_at"] = timezone.now()
    if not Run.objects.filter(pk=run.pk, status__in=before).update(**changes):
        return False
    for name, value in changes.items():
        setattr(run, name, value)
    ids = {name: logs.current(name) for name in logs.ID_NAMES} | {"run_id": run.id}
    announce = logs.log_context(**ids)(logger.info)
    transaction.on_commit(partial(announce, "Run %s", ": ".join(filter(None, [status, run.error_code]))))
    return True


def admit(run: Run, resolved: Resolved | None) -> None:
    """Refuse what a person asks for if there is no budget or room, and note where they agree to send the text."""
    if resolved:
        budgets.require(run.workspace)
    if tasks.waiting(registry.ANSWERS).count() >= settings.MAX_QUEUED_RUNS:
        message = _("Too many questions are waiting. Try again in a few seconds.")
        raise Refusal("queue_full", message, 429, RETRY_AFTER_SECONDS)
    run.destination = resolved.destination if resolved else ""


def dispatch_attempt(run: Run) -> Task:
    """Queue a task with what is left of the run's time. Only time in a worker counts."""
    seconds = settings.ANSWER_TIME_LIMIT if run.mode == Mode.ASK else settings.RESEARCH_TIME_LIMIT
    if run.started_at:
        spent = run.tasks.aggregate(spent=Sum(F("finished_at") - F("started_at"), default=timedelta()))["spent"]
        seconds -= spent.total_seconds()
    with logs.log_context(request_id=logs.current("request_id") or run.request_id):
        return tasks.enqueue("run", run.id, workspace=run.workspace, time_limit=max(seconds, 1))


def requeue(run: Run, **changes: Any) -> None:
    move(run, [run.status], Status.QUEUED, attempt=run.attempt + 1, task=dispatch_attempt(run), **changes)
