"""Staff see the library's rows, and change them only through the functions that the pages use."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from citedrag.errors import Refusal
from citedrag.workspaces.admin import ReadOnlyAdmin
from citedrag.workspaces.models import Workspace
from sources import papers
from sources.imports import jobs, results
from sources.models import Document, DocumentLink, ImportItem, ImportJob, Paper, Source, SourceItem


class LibraryAdmin(ReadOnlyAdmin):
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def has_act_permission(self, request: Any) -> bool:
        return admin.ModelAdmin.has_change_permission(self, request)

    def start_each(self, request: Any, start: Any, arguments: Iterable[tuple]) -> None:
        for each in arguments:
            try:
                job = start(*each)
            except Refusal as refusal:
                self.message_user(request, refusal.message, messages.WARNING)
            else:
                link = reverse("admin:sources_importjob_change", args=[job.pk])
                self.message_user(request, format_html('{} <a href="{}">{}</a>', gettext("Started:"), link, job))


@admin.register(Paper)
class PaperAdmin(LibraryAdmin):
    list_display = ["title", "year", "state", "retracted", "workspace"]
    list_filter = ["state", "retracted", "workspace"]
    search_fields = ["title", "doi__exact"]
    actions = ["reindex"]

    @admin.action(description=_("Re-index"), permissions=["act"])
    def reindex(self, request: Any, queryset: QuerySet[Paper]) -> None:
        chosen = defaultdict(list)
        for workspace_id, paper_id in queryset.values_list("workspace", "id"):
            chosen[workspace_id].append(paper_id)
        workspaces = Workspace.objects.filter(pk__in=chosen)
        self.start_each(request, papers.reindex, ((each, request.user, chosen[each.pk]) for each in workspaces))


@admin.register(Document)
class DocumentAdmin(LibraryAdmin):
    list_display = ["filename", "format", "status", "generation", "page_count", "passage_count", "workspace"]
    list_filter = ["status", "is_note", "workspace"]
    search_fields = ["filename", "sha256__exact"]


@admin.register(DocumentLink)
class DocumentLinkAdmin(LibraryAdmin):
    list_display = ["id", "paper", "document", "attachment_key"]
    list_select_related = ["paper", "document"]


@admin.register(Source)
class SourceAdmin(LibraryAdmin):
    list_display = ["__str__", "kind", "refresh_minutes", "refreshed_at", "workspace"]
    list_filter = ["kind", "workspace"]
    exclude = ["secrets"]
    actions = ["refresh"]

    @admin.action(description=_("Refresh"), permissions=["act"])
    def refresh(self, request: Any, queryset: QuerySet[Source]) -> None:
        self.start_each(request, jobs.refresh, ((source, request.user) for source in queryset))


@admin.register(SourceItem)
class SourceItemAdmin(LibraryAdmin):
    list_display = ["key", "source", "library", "paper", "removed"]
    list_select_related = ["source", "paper"]
    search_fields = ["key__exact"]


@admin.register(ImportJob)
class ImportJobAdmin(LibraryAdmin):
    list_display = ["created_at", "action", "source", "status", "user", "workspace"]
    list_select_related = ["source", "user", "workspace"]
    list_filter = ["status", "action", "workspace"]
    ordering = ["-created_at"]
    readonly_fields = ["outcomes"]
    actions = ["retry", "cancel"]

    @admin.display(description=_("results"))
    def outcomes(self, job: ImportJob) -> str:
        counts = results.counts(job)
        summary = ", ".join(f"{status.label}: {counts[status]}" for status in ImportItem.OUTCOMES)
        return format_html(
            '<a href="{}?job={}">{}</a>', reverse("admin:sources_importitem_changelist"), job.pk, summary
        )

    @admin.action(description=_("Retry failed"), permissions=["act"])
    def retry(self, request: Any, queryset: QuerySet[ImportJob]) -> None:
        self.start_each(request, jobs.retry, ((job, request.user) for job in queryset))

    @admin.action(description=_("Cancel"), permissions=["act"])
    def cancel(self, request: Any, queryset: QuerySet[ImportJob]) -> None:
        for job in queryset.filter(finished_at=None):
            jobs.cancel(job, request.user)


@admin.register(ImportItem)
class ImportItemAdmin(LibraryAdmin):
    list_display = ["__str__", "status", "reasons", "finished_at"]
    list_filter = ["status"]
    exclude = ["record"]  # it may hold private notes

    @admin.display(description=_("errors"))
    def reasons(self, row: ImportItem) -> str:
        return " ".join(message for _file, message in row.problems)
