"""Events written together with a change of status. The caller has locked the run's row."""

from typing import Any

from django.db.models import F
from django.db.models.functions import Now

from citedrag.dispatch.database import notify
from runs.models import Event, Run

EVENTS_CHANNEL = "run_events"
ACCESS_CHANNEL = "run_access"


def append(run: Run, *entries: tuple[str, dict[str, Any]]) -> int:
    """Add events to the run's present attempt, after a `run_started` if it has none yet. Returns the last number."""
    last = run.events.annotate(age=Now() - F("created_at")).values("seq", "attempt", "age", "data__ms").last()
    seq, ms = last["seq"] if last else 0, 0
    if last and last["attempt"] == run.attempt:
        ms = last["data__ms"] + round(last["age"].total_seconds() * 1000)
    else:
        opening = [("run_started", {"session_id": str(run.session_id), "request_id": run.request_id})]
        if last and not run.committed and run.events.filter(kind="answer_delta").exists():
            opening.append(("answer_reset", {}))
        entries = (*opening, *entries)
    Event.objects.bulk_create(
        Event(run=run, seq=seq + offset, attempt=run.attempt, kind=kind, data=data | {"ms": ms})
        for offset, (kind, data) in enumerate(entries, 1)
    )
    notify(EVENTS_CHANNEL, run.id)
    return seq + len(entries)


def end(run: Run, *before: tuple[str, dict[str, Any]], continues: bool = False) -> None:
    closing = {
        "status": run.status,
        "error": {"code": run.error_code} if run.error_code else None,
        "next_attempt": run.attempt + 1 if continues else None,
    }
    append(run, *before, ("end", closing))


def recheck_access(concerning: object) -> None:
    """Make open streams check their access again: those of this user, conversation or workspace (given by its id)."""
    notify(ACCESS_CHANNEL, concerning)
