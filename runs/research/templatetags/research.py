from django import template
from django.urls import reverse

from runs import problems
from runs.exports import downloads
from runs.models import Run, Session
from runs.rendering.turns import Turn
from runs.research import progress, tables
from runs.research.approval import PlanDraft
from runs.research.display import TableDisplay

register = template.Library()

register.filter("report_progress", progress.of_report)
register.filter("table_progress", progress.of_table)
register.filter("has_table", tables.has_table)
register.filter("problem", problems.word)


@register.filter
def plan_draft(run: Run) -> PlanDraft:
    return PlanDraft.as_planned(run)


@register.filter
def table_display(turn: Turn) -> TableDisplay:
    return TableDisplay(turn, tables.load(turn.run))


@register.simple_tag(takes_context=True)
def export_choices(context: template.Context, subject: Run | Session) -> list[tuple[str, str]]:
    route = "research:export_run" if isinstance(subject, Run) else "research:export_session"
    return [
        (reverse(route, args=[context["workspace"].slug, subject.pk, name]), str(downloads.FORMATS[name].label))
        for name in downloads.formats_for(subject)
    ]
