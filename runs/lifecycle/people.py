"""What people do to a run: cancel it, decide on its plan, continue it."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from citedrag.dispatch import tasks
from citedrag.errors import Refusal
from citedrag.providers import keys, profiles
from citedrag.text import storable_json
from citedrag.workspaces import access
from citedrag.workspaces.models import User
from runs import conversations
from runs.events import log
from runs.lifecycle.moves import admit, move, requeue
from runs.models import LIVE, Run, Status
from runs.research.limits import clean_tasks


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
    if move(run, LIVE, Status.CANCELLED, attempt=attempt, error_code=code):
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
        move(run, [run.status], Status.CANCELLED, **rejected, **decided)
        log.end(run)
        return run
    changes = {"decision": _approval(run, tasks), **decided} if action == "approve" else {}
    agreed = run.destination
    admit(run, profiles.resolve(run.provider_profile_id))
    if run.destination != agreed or run.uses_request_key:  # the request chose its model for its own address and key
        changes |= {"destination": run.destination, "provider_overrides": {}}
    requeue(run, **changes)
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


def _lock(run: Run) -> None:
    try:
        run.refresh_from_db(from_queryset=Run.objects.select_for_update(no_key=True))
    except Run.DoesNotExist:
        raise access.not_found() from None
