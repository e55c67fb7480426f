"""A run's stored events as a list of steps."""

from typing import Any

from django.utils.translation import gettext as _

from runs import wording
from runs.models import Event, Run, Status

MOST_STEPS = 300


def steps(run: Run) -> list[dict[str, Any]]:
    events = run.events.filter(kind__in=["run_started", "trace", "evidence", "end"])[:MOST_STEPS]
    return [{"seconds": event.data.get("ms", 0) / 1000, "label": _label(event), **event.data} for event in events]


def _label(event: Event) -> str:
    if event.kind == "run_started":
        return _("Started") if event.attempt == 1 else _("Attempt %(number)d") % {"number": event.attempt}
    if event.kind == "end":
        return str(Status(event.data["status"]).label)
    if event.kind == "evidence":
        return _("Evidence found") if event.data["passages"] else _("No evidence found")
    return wording.step(event.data["step"])


def phases() -> dict[str, str]:
    """What the line under an unfinished answer says: each step's name, and how the connection stands."""
    return {step: f"{label}…" for step, label in wording.STEPS.items()} | {
        "working": _("Working…"),
        "lost": _("The connection was lost. Asking the server where this stands…"),
        "still_running": _("Still running. Reconnecting…"),
        "elsewhere": _("Still running. Other tabs are streaming, so the answer will appear here when it is done."),
    }
