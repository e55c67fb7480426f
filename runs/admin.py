from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from citedrag.dispatch.models import Task
from citedrag.errors import Refusal
from citedrag.providers import budgets
from citedrag.workspaces import audit
from citedrag.workspaces.admin import ReadOnlyAdmin
from runs import lifecycle
from runs.models import PAUSED, Run, Session

EVENTS_SHOWN = 300


@admin.register(Session)
class SessionAdmin(ReadOnlyAdmin):
    list_display = ["title", "workspace", "author", "shared", "updated_at"]
    list_select_related = ["workspace", "author"]
    search_fields = ["title"]
    show_full_result_count = False
    list_per_page = 25
    view_on_site = False  # staff need not be members


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "created_at", "status", "error_code", "workspace", "author", "model", "tokens"]
    list_filter = ["status", "mode", "rating"]
    list_select_related = ["workspace", "author"]
    list_per_page = 25
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    ordering = ["-created_at"]
    search_fields = ["client_request_id"]
    search_help_text = _("A run_id, session_id, request_id, client_request_id or task id.")
    actions = ["cancel", "carry_on", "approve"]
    change_form_template = "admin/runs/run.html"
    fieldsets = [
        (None, {"fields": ["question", "status", "problem", "workspace", "author", "created_at", "finished_at"]}),
        (_("Model"), {"fields": ["model", "tokens", "destination", "next_destination"]}),
        (_("Identifiers"), {"fields": ["id", "session", "request_id", "client_request_id"]}),
        (
            _("Request"),
            {
                "classes": ["collapse"],
                "fields": ["mode", "filters", "provider_profile_id", "provider_overrides", "uses_request_key"],
            },
        ),
        (_("Approval"), {"classes": ["collapse"], "fields": ["plan", "decision", "decided_by", "decided_at"]}),
        (_("Result"), {"classes": ["collapse"], "fields": ["committed", "outcome", "recoveries", "rating"]}),
    ]

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Run], search_term: str) -> Any:
        if not (term := search_term.strip()):
            return queryset, False
        runs, tasks = Q(client_request_id=term) | Q(request_id=term), Q(request_id=term)  # a resume has its own
        with suppress(ValueError):
            runs, tasks = runs | Q(pk=UUID(term)) | Q(session=UUID(term)), tasks | Q(pk=UUID(term))
        subjects = Task.objects.filter(tasks, task_type="run").values_list("subject_id", flat=True)
        return queryset.filter(runs | Q(pk__in=list(subjects))), False

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        run: Run = context["original"]
        context |= {
            "tasks": run.tasks.annotate(
                waited=F("started_at") - F("created_at"), ran=F("finished_at") - F("started_at")
            ),
            "events": run.events.exclude(kind="answer_delta").values()[:EVENTS_SHOWN],
            "event_counts": run.events.order_by("kind").values_list("kind").annotate(Count("id")),
            "events_shown": EVENTS_SHOWN,
            "calls": budgets.calls(run.id),
        }
        return super().render_change_form(request, context, *args, **kwargs)

    @admin.display(description=_("problem"))
    def problem(self, run: Run) -> str:
        return f"{run.error_code}: {run.error_message}" if run.error_code else "-"

    @admin.display(description=_("would now go to"))
    def next_destination(self, run: Run) -> str:
        return (run.status in PAUSED and lifecycle.next_destination(run)) or "-"

    def has_control_permission(self, request: Any) -> bool:
        return request.user.has_perm("runs.change_run")

    @admin.action(description=_("Cancel"), permissions=["control"])
    def cancel(self, request: Any, runs: QuerySet[Run]) -> None:
        self._each(request, runs, "run.cancelled", lambda run: lifecycle.cancel(run, request.user))

    @admin.action(description=_("Continue"), permissions=["control"])
    def carry_on(self, request: Any, runs: QuerySet[Run]) -> None:
        self._each(request, runs, "run.continued", lambda run: lifecycle.resume(run, request.user, "continue"))

    @admin.action(description=_("Approve the plan as drafted"), permissions=["control"])
    def approve(self, request: Any, runs: QuerySet[Run]) -> None:
        self._each(request, runs, "run.approved", lambda run: lifecycle.resume(run, request.user, "approve"))

    def _each(self, request: Any, runs: QuerySet[Run], action: str, change: Callable[[Run], object]) -> None:
        changed, refusals = 0, set()
        for run in runs.iterator():
            try:
                with transaction.atomic():
                    change(run)
                    audit.record(request.user, action, run.workspace, run=str(run.id))
                changed += 1
            except Refusal as refusal:
                refusals.add(refusal.message)
        if changed:
            self.message_user(request, ngettext("%d run changed.", "%d runs changed.", changed) % changed)
        for message in sorted(refusals):
            self.message_user(request, message, messages.WARNING)
