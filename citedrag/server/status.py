"""The staff's status page: workers, queues, failures, storage, and use by day."""

import shutil
from datetime import date, datetime, time, timedelta
from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db import connection
from django.db.models import Aggregate, Count, Max, QuerySet, Sum
from django.db.models.functions import TruncDate
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _

from citedrag.dispatch import health
from citedrag.dispatch.models import Task
from citedrag.providers.models import Usage
from runs.models import Run, Status
from sources.models import Document, Paper

DAYS = 30
FAILURES_SHOWN = 10
BAR_WIDTH, CHART_HEIGHT = 20, 100


def _chart(label: str, rows: QuerySet, measure: Aggregate, days: list[date]) -> dict[str, Any]:
    recent = rows.filter(created_at__gte=timezone.make_aware(datetime.combine(days[0], time.min)))
    values = dict(recent.order_by().values_list(TruncDate("created_at")).annotate(value=measure))
    peak = max(values.values(), default=0)
    bars = [
        {"day": day, "value": value, "x": index * BAR_WIDTH, "y": CHART_HEIGHT - height, "height": height}
        for index, day in enumerate(days)
        if (value := values.get(day)) and (height := max(1, round(CHART_HEIGHT * value / peak)))
    ]
    return {"label": label, "bars": bars, "peak": peak, "total": sum(values.values())}


def _storage() -> dict[str, int]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        (database,) = cursor.fetchone()
    distinct_files = Document.objects.values("sha256").annotate(once=Max("size"))
    return {
        _("Database"): database,
        _("Files"): distinct_files.aggregate(total=Sum("once"))["total"] or 0,
        _("Free on this host"): shutil.disk_usage(settings.HOME).free,
    }


@admin.site.admin_view
def status(request: HttpRequest) -> HttpResponse:
    days = [timezone.localdate() - timedelta(days=back) for back in reversed(range(DAYS))]
    workers = list(health.live_workers().order_by("queue", "host", "pid"))
    failed = Task.objects.filter(status=Task.Status.FAILED, created_at__gt=timezone.now() - timedelta(days=7))
    context = {
        "title": _("Status"),
        "queues": [
            (name, depth, [each for each in workers if each.queue == name])
            for name, depth in health.queue_depths().items()
        ],
        "failures": failed.exclude(error_code="cancelled").order_by("-created_at")[:FAILURES_SHOWN],
        "interrupted": Run.objects.filter(status=Status.INTERRUPTED).count(),
        "failed_papers": Paper.objects.filter(state=Paper.State.FAILED).count(),
        "storage": _storage(),
        "days": days,
        "charts": [
            _chart(_("Runs by day"), Run.objects.all(), Count("*"), days),
            _chart(_("Tokens by day"), Usage.objects.all(), Sum("tokens"), days),
        ],
    }
    return render(request, "admin/status.html", admin.site.each_context(request) | context)
