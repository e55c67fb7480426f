"""What workers and the watchdog do to a run: claim it, pause it, commit it, take it back."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db import transaction

from citedrag.dispatch.models import Stopped, Task
from citedrag.errors import Refusal
from citedrag.providers import budgets, keys, profiles
from citedrag.providers.chat.types import Resolved
from citedrag.text import storable_json
from runs import fence, messages, serialize, signals
from runs.events import log
from runs.events.writer import EventWriter
from runs.lifecycle.moves import move, requeue
from runs.models import ACTIVE, Run, Status

MAX_RECOVERIES = 2
LOST = ("worker_lost", "database_lost", "shutdown")
NEEDS_A_PERSON = ("request_key_gone", "destination_changed")


@dataclass(frozen=True)
class Claim:
    run: Run
    resolved: Resolved | None  # with the request's own settings and key
    last_seq: int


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
    move(run, [Status.QUEUED], Status.RUNNING, started_at=run.started_at or task.started_at, model=model)
    return Claim(run, resolved, log.append(run))


@transaction.atomic
def pause(task: Task, events: EventWriter, interrupt_id: str, plan: Any) -> None:
    run = fence.end_lease(task, interrupted=True)
    events.flush_locked()
    changes = {"plan": storable_json(plan), "interrupt_id": interrupt_id, "tokens": budgets.run_tokens(run.id)}
    move(run, [Status.RUNNING], Status.AWAITING_APPROVAL, decision=None, **changes)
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
    move(run, [Status.RUNNING], Status.COMPLETED, committed=True, **changes)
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
    move(run, ACTIVE, status, error_code=code, error_detail=task.error)
    recoveries = run.recoveries + (code != "shutdown")  # an orderly shutdown is not the run's fault
    continues = code in LOST and recoveries <= MAX_RECOVERIES
    log.end(run, continues=continues)
    if continues:
        requeue(run, recoveries=recoveries)
