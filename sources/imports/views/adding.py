"""Adding files, and following and steering imports."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, F, Q
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django.views.decorators.vary import vary_on_headers

from citedrag.errors import Refusal
from citedrag.workspaces import access
from citedrag.workspaces.models import Role, Workspace
from sources.connectors import KINDS, connector_class
from sources.connectors.folder import LISTED_SUFFIXES
from sources.imports import jobs, origins, results
from sources.imports.listing import Selection
from sources.models import ImportItem, ImportJob
from sources.parsing import limits

PAGE_SIZE = 100
editors = access.workspace_view(Role.EDITOR)


def offered_kinds(user: Any) -> list[Any]:
    connectors = (connector_class(kind) for kind in KINDS)
    return [each for each in connectors if each.entry != "none" and (user.is_staff or not each.staff_only)]


def with_counts(shown: Any) -> list[ImportJob]:
    """Counted for one page of jobs, in one query."""
    listed = {job.pk: job for job in shown}
    tallies = {status: Count("id", filter=Q(status=status)) for status in map(str, ImportItem.OUTCOMES)}
    for tally in ImportItem.objects.filter(job__in=listed).values("job").annotate(**tallies):
        listed[tally["job"]].counts = tally
    return list(listed.values())


def newest_jobs(workspace: Workspace) -> Any:
    return workspace.import_jobs.select_related("source", "user").defer("selection").order_by("-created_at")


def _job(workspace: Workspace, job_id: UUID | str) -> ImportJob:
    if found := workspace.import_jobs.select_related("source", "user").filter(pk=job_id).first():
        return found
    raise access.not_found()


@editors
@require_http_methods(["GET", "HEAD", "POST"])
def add(request: Any, workspace: Workspace, job_id: UUID | None = None) -> HttpResponse:
    if request.method == "POST":
        return _upload(request, workspace, job_id)
    max_bytes = min(limits.MAX_FILE_BYTES, settings.MAX_UPLOAD_BYTES)
    context = {
        "kinds": offered_kinds(request.user),
        "jobs": with_counts(newest_jobs(workspace)[:5]),
        "suffixes": ",".join(sorted(LISTED_SUFFIXES)),
        "max_bytes": max_bytes,
        "max_megabytes": max_bytes // limits.MB,
    }
    return render(request, "imports/add.html", context)


def _upload(request: Any, workspace: Workspace, job_id: UUID | None) -> HttpResponse:
    job = _job(workspace, job_id) if job_id else None
    if job and not (job.user == request.user and job.source and job.source.kind == "upload" and not job.selection):
        raise access.not_found()
    scripted = not request.accepts("text/html")
    try:
        job = jobs.start_upload(workspace, request.user, request.FILES.getlist("files"), job=job)
    except Refusal as refusal:
        if scripted:
            return JsonResponse({"error": refusal.message}, status=refusal.status)
        messages.error(request, refusal.message)
        return redirect("imports:add", workspace.slug)
    return JsonResponse({"job": job.get_absolute_url()}) if scripted else redirect(job)


@editors
@require_POST
def samples(request: Any, workspace: Workspace) -> HttpResponse:
    return redirect(jobs.start(origins.source_for(workspace, "sample"), request.user, Selection(collection="")))


@editors
@require_safe
def history(request: Any, workspace: Workspace) -> HttpResponse:
    page = Paginator(newest_jobs(workspace), 30).get_page(request.GET.get("page"))
    return render(request, "imports/history.html", {"page": page, "jobs": with_counts(page)})


@editors
@require_safe
@vary_on_headers("HX-Request")
def job(request: Any, workspace: Workspace, job_id: UUID) -> HttpResponse:
    shown = _job(workspace, job_id)
    counts = results.counts(shown)
    status = request.GET.get("status")
    rows = shown.items.defer("record").annotate(title=F("paper__title"), state=F("paper__state")).order_by("id")
    if status in ImportItem.OUTCOMES:
        rows = rows.filter(status=status)
    elif shown.active and counts["total"] > PAGE_SIZE:  # too many to watch, so show what is happening now
        rows = rows.exclude(status=ImportItem.Status.PENDING).order_by(F("finished_at").desc(nulls_first=True), "-id")
    context = {
        "job": shown,
        "counts": counts,
        "status": status,
        "tabs": [(each.value, each.label, counts[each.value]) for each in ImportItem.OUTCOMES if counts[each.value]],
        "page": Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page")),
        "can_retry": not shown.active and (jobs.retryable(shown).exists() or jobs.can_list_again(shown)),
    }
    return render(request, "imports/job.html#progress" if request.htmx else "imports/job.html", context)


@editors
@require_POST
def cancel(request: Any, workspace: Workspace, job_id: UUID) -> HttpResponse:
    jobs.cancel(cancelled := _job(workspace, job_id), request.user)
    return redirect(cancelled)


@editors
@require_POST
def retry(request: Any, workspace: Workspace, job_id: UUID) -> HttpResponse:
    return redirect(jobs.retry(_job(workspace, job_id), request.user))
