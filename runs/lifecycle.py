"""Every change of a run's status. Each is conditional on the status before, and commits together with its events.

Rows are locked in one order: workspace, conversation, task, run.
"""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from citedrag import logs
from citedrag.dispatch import registry, tasks
from citedrag.dispatch.models import Stopped, Task
from citedrag.errors import Refusal
from citedrag.providers import budgets, keys, profiles
from citedrag.providers.chat.types import Resolved
from citedrag.workspaces import access
from citedrag.workspaces.models import User
from runs import conversations, fence, messages, serialize, signals
from runs.events import log
from runs.events.writer import EventWriter, storable_json
from runs.models import ACTIVE, LIVE, Mode, Run, Status
from runs.research.limits import clean_tasks

logger = logging.getLogger(__name__)

MAX_RECOVERIES = 2
RETRY_AFTER_SECONDS = 5
LOST = ("worker_lost", "database_lost", "shutdown")
NEEDS_A_PERSON = ("request_key_gone", "destination_changed")


@dataclass(frozen=True)
class Claim:
    run: Run
    resolved: Resolved | None  # with the request's own settings and key
    last_seq: int


def _move(run: Run, before: Iterable[Status], status: Status, **changes: Any) -> bool:
    changes = {"status": status, "error_code": "", "error_detail": "", **changes}
    if status not in LIVE:
        changes["finished_at"] = timezone.now()
    if not Run.objects.filter(pk=run.pk, status__in=before).update(**changes):
        return False
    for name, value in changes.items():
        setattr(run, name, value)
    with logs.log_context(run_id=run.id):
        logger.info("Run %s%s", status, f": {run.error_code}" if run.error_code else "")
    return True


def _lock(run: Run) -> None:
    try:
        run.refresh_from_db(from_queryset=Run.objects.select_for_update(no_key=True))
    except Run.DoesNotExist:
        raise access.not_found() from None


# Queueing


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


def _requeue(run: Run, **changes: Any) -> None:
    _move(run, [run.status], Status.QUEUED, attempt=run.attempt + 1, task=dispatch_attempt(run), **changes)


# What people do


def next_destination(run: Run) -> str:
    """Where the text would go if the run continued now; empty if nowhere."""
    try:
        resolved = profiles.resolve(run.provider_profile_id)
    except Refusal:
        return ""  # `resume` says why it cannot
    return resolved.destination if resolved else ""


def cancel(run: Run, user: User) -> Run:
    """Final, in any live state. Cancelling again changes nothing; a run that ended otherwise is refused."""
    _require_control(run, user)
    abandon(run)
    if run.status != Status.CANCELLED:
        raise Refusal("not_cancellable", _why_not(run), 409)
    return run


@transaction.atomic
def abandon(run: Run, code: str = "") -> None:
    tasks.withdraw(run.tasks, "cancelled")
    _lock(run)
    # Again, for a task queued while this waited for the lock. It cannot be done now: tasks are locked before runs.
    transaction.on_commit(lambda: tasks.withdraw(run.tasks, "cancelled"), robust=True)
    attempt = run.attempt if run.is_active else run.attempt + 1  # a paused run's stream has ended already
    if _move(run, LIVE, Status.CANCELLED, attempt=attempt, error_code=code):
        keys.discard(run.id)
        log.end(run)


@transaction.atomic
def resume(run: Run, user: User, action: str, tasks: list[dict[str, Any]] | None = None) -> Run:
    """Approve or reject a plan, or continue an interrupted run. Of two racing calls the second is told why not."""
    _require_control(run, user)
    if action not in ("approve", "reject", "continue"):
        raise Refusal("bad_action", _("The action must be approve, reject or continue."))
    _lock(run)
    if run.status != (Status.INTERRUPTED if action == "continue" else Status.AWAITING_APPROVAL):
        raise Refusal("not_resumable", _why_not(run), 409)
    decided = {"decided_by": user, "decided_at": timezone.now()}
    if action == "reject":
        rejected = {"attempt": run.attempt + 1, "error_code": "rejected", "decision": {"action": action}}
        _move(run, [run.status], Status.CANCELLED, **rejected, **decided)
        log.end(run)
        return run
    changes = {"decision": _approval(run, tasks), **decided} if action == "approve" else {}
    agreed = run.destination
    admit(run, profiles.resolve(run.provider_profile_id))
    if run.destination != agreed:  # a model's name means nothing at another address
        changes |= {"destination": run.destination, "provider_overrides": {}}
    _requeue(run, **changes)
    return run


def _approval(run: Run, edited: list[dict[str, Any]] | None) -> dict[str, Any]:
    plan = run.plan or {}
    chosen = storable_json(plan["tasks"] if edited is None else edited)
    return {"action": "approve", "tasks": clean_tasks(chosen, run.mode, plan["paper_count"])}


def _require_control(run: Run, user: User) -> None:
    if not conversations.can_control(run, user):
        raise Refusal("forbidden", _("Only the person who asked, or an editor, can do this."), 403)


def _why_not(run: Run) -> str:
    if run.status == Status.CANCELLED:
        return _("This was cancelled, which is final. Ask the question again.")
    if run.status == Status.FAILED:
        return _("This has failed, which is final. Ask the question again.")
    if run.status == Status.AWAITING_APPROVAL:
        return _("This is waiting for its plan to be approved or rejected.")
    if run.status == Status.INTERRUPTED:
        return _("This was interrupted. Continue it or cancel it.")
    if run.status == Status.COMPLETED:
        return _("This has finished already.")
    if run.decided_by:
        return _("%(name)s has approved this already, and it is under way.") % {"name": run.decided_by}
    return _("This is under way already.")


# What workers do


@transaction.atomic
def claim(task: Task) -> Claim:
    """Start the run, unless it was cancelled or handed to another task meanwhile."""
    waiting = Run.objects.filter(pk=task.subject_id, task=task, status=Status.QUEUED)
    run = waiting.select_related("workspace").select_for_update(of=["self"], no_key=True).first()
    if run is None:
        raise Stopped
    _require_generation(run, run.workspace.generation)
    api_key = None
    if run.uses_request_key and run.attempt == 1 and not (api_key := keys.take(run.id)):
        raise Refusal("request_key_gone", "")
    resolved = profiles.resolve(run.provider_profile_id)
    if (resolved.destination if resolved else "") != run.destination:
        raise Refusal("destination_changed", "")
    if resolved:
        resolved = replace(resolved, **run.provider_overrides, api_key=api_key or resolved.api_key)
    model = resolved.model if resolved else ""
    if run.model not in ("", model) and run.model not in dict(budgets.calls(run.id)):
        budgets.record(run.workspace_id, run.id, run.model, 0)  # its worker died uncounted; the answer must name it
    _move(run, [Status.QUEUED], Status.RUNNING, started_at=run.started_at or task.started_at, model=model)
    return Claim(run, resolved, log.append(run))


@transaction.atomic
def pause(task: Task, events: EventWriter, interrupt_id: str, plan: Any) -> None:
    run = fence.end_lease(task, interrupted=True)
    events.flush_locked()
    changes = {"plan": storable_json(plan), "interrupt_id": interrupt_id, "tokens": budgets.run_tokens(run.id)}
    _move(run, [Status.RUNNING], Status.AWAITING_APPROVAL, decision=None, **changes)
    log.end(run)


@transaction.atomic
def commit(task: Task, events: EventWriter, state: dict[str, Any]) -> None:
    """Write the one answer, if the workspace, the lease and the status are all as they were at the claim."""
    generation = fence.hold_workspace(task.workspace_id)
    run = fence.end_lease(task)
    _require_generation(run, generation)
    message = messages.save(run, storable_json(state))
    if message.text and not events.has_text:  # it was written in an earlier attempt, or all at once
        events.add("answer_delta", {"text": message.text})
    events.flush_locked()
    changes = {"outcome": state["outcome"], "model": state.get("model") or "", "tokens": budgets.run_tokens(run.id)}
    _move(run, [Status.RUNNING], Status.COMPLETED, committed=True, **changes)
    signals.run_committed.send(Run, run=run, state=state)
    log.end(run, ("metadata", serialize.run_json(run)))


def _require_generation(run: Run, generation: int | None) -> None:
    if generation != run.workspace_generation:
        raise Refusal("workspace_cleared", "")


def recover(task: Task) -> None:
    """Called in the transaction that fails a run's task: the run continues, waits for a person, or fails."""
    its_run = Run.objects.filter(pk=task.subject_id, task=task)
    its_run.update(tokens=budgets.run_tokens(UUID(task.subject_id)))  # a cancelled run has used them too
    run = its_run.filter(status__in=ACTIVE).select_for_update(no_key=True).first()
    if run is None:
        return
    keys.discard(run.id)
    code = "request_key_gone" if task.error_code in LOST and run.uses_request_key else task.error_code
    status = Status.INTERRUPTED if code in LOST + NEEDS_A_PERSON else Status.FAILED
    _move(run, ACTIVE, status, error_code=code, error_detail=task.error)
    recoveries = run.recoveries + (code != "shutdown")  # an orderly shutdown is not the run's fault
    continues = code in LOST and recoveries <= MAX_RECOVERIES
    log.end(run, continues=continues)
    if continues:
        _requeue(run, recoveries=recoveries)
