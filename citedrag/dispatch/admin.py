from django.contrib import admin

from citedrag.dispatch.models import Task, Worker
from citedrag.workspaces.admin import ReadOnlyAdmin


@admin.register(Task)
class TaskAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "task_type", "subject_id", "status", "interrupted", "error_code", "workspace"]
    list_filter = ["status"]
    list_select_related = ["workspace"]
    search_fields = ["subject_id__exact", "request_id__exact"]
    ordering = ["-created_at"]
    show_full_result_count = False
    list_per_page = 25


@admin.register(Worker)
class WorkerAdmin(ReadOnlyAdmin):
    list_display = ["name", "queue", "busy", "slots", "started_at", "seen_at"]
