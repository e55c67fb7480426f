"""The list of sources, and each one's settings."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from citedrag.errors import Refusal
from citedrag.workspaces import access
from citedrag.workspaces.models import Workspace
from sources.connectors import KINDS, connector_class
from sources.connectors.protocol import SourceError
from sources.imports import configuring, jobs, origins
from sources.imports.forms import SourceSettings
from sources.imports.views.adding import editors, newest_jobs, offered_kinds, with_counts
from sources.models import Source, SourceItem


def find(workspace: Workspace, handle: str) -> Source:
    if handle in KINDS and connector_class(handle).single and handle != "upload":
        return origins.source_for(workspace, handle)
    try:
        return workspace.sources.exclude(kind="upload").get(pk=UUID(handle))
    except (ValueError, Source.DoesNotExist):
        raise access.not_found() from None


def find_saved(workspace: Workspace, handle: str) -> Source:
    if (source := find(workspace, handle))._state.adding:
        raise access.not_found()
    return source


@editors
@require_safe
def overview(request: Any, workspace: Workspace) -> HttpResponse:
    sources = list(workspace.sources.exclude(kind="upload").order_by("created_at"))
    sizes = dict(
        SourceItem.objects.filter(source__in=sources, removed=False).values_list("source").annotate(Count("id"))
    )
    latest = workspace.import_jobs.filter(source__in=sources).order_by("source", "-created_at").distinct("source")
    last_jobs = {job.source_id: job for job in latest.defer("selection")}
    context = {
        "sources": [(source, sizes.get(source.pk, 0), last_jobs.get(source.pk)) for source in sources],
        "kinds": offered_kinds(request.user),
        "jobs": with_counts(newest_jobs(workspace)[:5]),
    }
    return render(request, "imports/sources.html", context)


@editors
@require_http_methods(["GET", "HEAD", "POST"])
def connect(request: Any, workspace: Workspace, kind: str) -> HttpResponse:
    if kind not in KINDS or connector_class(kind).entry == "none":
        raise access.not_found()
    source = Source(workspace=workspace, kind=kind)
    if source.connector.single:
        return redirect(source)
    if source.connector.staff_only and not request.user.is_staff:
        raise Refusal("forbidden", _("Only staff can add this kind of source. Ask an administrator."), 403)
    settings = SourceSettings(source, request.user, request.POST if request.method == "POST" else None)
    if request.method == "POST" and settings.is_valid():
        try:
            with origins.connect(source) as connector:
                found, choices = connector.check(), connector.choices()
        except SourceError as error:
            settings.connection.add_error(None, str(error))
        else:
            configuring.save(source, request.user)
            if any(len(options) > 1 for options in choices.values()):
                messages.success(request, _("Connected. There is more than one library: pick one, then save."))
                return redirect("imports:settings", workspace.slug, source.handle)
            messages.success(request, found)
            return redirect(source)
    return _settings_page(request, settings)


@editors
@require_http_methods(["GET", "HEAD", "POST"])
def settings(request: Any, workspace: Workspace, handle: str) -> HttpResponse:
    source = find(workspace, handle)
    form = SourceSettings(source, request.user, request.POST if request.method == "POST" else None)
    if request.method == "POST" and form.is_valid():
        source.name = source.name or form.library_name()
        configuring.save(source, request.user)
        messages.success(request, _("The settings are saved. Nothing was imported."))
        return redirect(source)
    form.offer_libraries()
    return _settings_page(request, form)


def _settings_page(request: Any, settings: SourceSettings) -> HttpResponse:
    source = settings.source
    context = {
        "source": source,
        "settings": settings,
        "connector": source.connector,
        "followed": source.followed.items(),
    }
    return render(request, "imports/settings.html", context, status=422 if request.method == "POST" else 200)


@editors
@require_POST
def check(request: Any, workspace: Workspace, handle: str) -> HttpResponse:
    """Tries what is in the form, without saving it."""
    source = find(workspace, handle)
    form = SourceSettings(source, request.user, request.POST)
    level, result = "error", ""
    if source.connector.entry == "none":
        raise access.not_found()
    if form.is_valid():
        try:
            with origins.connect(source) as connector:
                level, result = "success", connector.check()
        except SourceError as error:
            result = str(error)
    else:
        errors = [*form.connection.errors.values(), *form.options.errors.values()]
        result = " ".join(str(message) for each in errors for message in each)
    if request.htmx:
        return render(request, "imports/settings.html#checked", {"level": level, "result": result})
    getattr(messages, level)(request, result)
    return redirect("imports:settings", workspace.slug, handle)


@editors
@require_POST
def refresh(request: Any, workspace: Workspace, handle: str) -> HttpResponse:
    return redirect(jobs.refresh(find_saved(workspace, handle), request.user))


@editors
@require_POST
def unfollow(request: Any, workspace: Workspace, handle: str) -> HttpResponse:
    configuring.unfollow(find_saved(workspace, handle), request.user, request.POST.get("collection", ""))
    messages.success(request, _("No longer followed. Its papers stay."))
    return redirect("imports:settings", workspace.slug, handle)


@editors
@require_POST
def disconnect(request: Any, workspace: Workspace, handle: str) -> HttpResponse:
    source = find_saved(workspace, handle)
    message = _("“%(name)s” is disconnected.") % {"name": source}
    configuring.disconnect(source, request.user, remove_papers="remove_papers" in request.POST)
    messages.success(request, message)
    return redirect("imports:sources", workspace.slug)
