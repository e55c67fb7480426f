from django.contrib import admin
from django_q import admin as stock_admin

from citedrag.dispatch.models import Task, Worker
from citedrag.workspaces.admin import ReadOnlyAdmin

# django-q2 keeps no results or schedules here, and its form for schedules takes any function's name.
admin.site.unregister(
    filter(admin.site.is_registered, [stock_admin.Failure, stock_admin.Schedule, stock_admin.Success])
)


@admin.register(Task)
class TaskAdmin(ReadOnlyAdmin):
    list_display = ["created_at", "task_type", "subject_id", "status", "interrupted", "error_code", "workspace"]
    list_filter = ["status"]
    list_select_related = ["workspace"]
    search_fields = ["subject_id__exact", "request_id__exact"]
    ordering = ["-created_at"]
    show_full_result_count = False


@admin.register(Worker)
class WorkerAdmin(ReadOnlyAdmin):
    list_display = ["name", "queue", "busy", "slots", "started_at", "seen_at"]
