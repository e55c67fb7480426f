"""What a plan may hold. Each limit is refused with the way round it."""

from typing import Any

from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.workspaces.models import Workspace
from runs.graph.research.plan import MAX_CELLS, MAX_ROWS, MAX_TASK_LENGTH, MAX_TASKS
from runs.graph.research.state import Task
from runs.models import Mode
from sources.models import Paper
from sources.search.filters import Filters


def _refuse(code: str, message: str, **values: object) -> Refusal:
    return Refusal(code, message % values, 422)


def require_rows(count: int) -> None:
    if count > MAX_ROWS:
        message = _("A table can have at most %(most)d papers, and this one has %(count)d. Narrow it with the filters.")
        raise _refuse("too_many_papers", message, most=MAX_ROWS, count=count)


def require_table_scope(workspace: Workspace, filters: dict[str, Any]) -> None:
    require_rows(Filters.from_dict(filters).papers(workspace).filter(state=Paper.State.SEARCHABLE).count())


def clean_tasks(tasks: list[dict[str, Any]], mode: str, paper_count: int) -> list[Task]:
    questions = [" ".join(str(task.get("question") or "").split()) for task in tasks]
    if not questions:
        raise _refuse("no_tasks", _("A plan needs at least one task. Add one, or reject the plan."))
    if len(questions) > MAX_TASKS:
        message = _("A plan can have at most %(most)d tasks, and this one has %(count)d. Remove some.")
        raise _refuse("too_many_tasks", message, most=MAX_TASKS, count=len(questions))
    seen: dict[str, int] = {}
    for number, question in enumerate(questions, 1):
        if not question:
            raise _refuse("empty_task", _("Task %(number)d is empty. Type its question, or remove it."), number=number)
        if len(question) > MAX_TASK_LENGTH:
            message = _("Task %(number)d is longer than %(most)d characters. Shorten it, or split it in two.")
            raise _refuse("task_too_long", message, number=number, most=MAX_TASK_LENGTH)
        if (first := seen.setdefault(question.casefold(), number)) != number:
            message = _("Task %(number)d repeats task %(first)d. Change or remove it.")
            raise _refuse("repeated_task", message, number=number, first=first)
    if mode == Mode.TABLE:
        require_rows(paper_count)
        if (cells := paper_count * len(questions)) > MAX_CELLS:
            message = _(
                "A table can have at most %(most)d cells, and this one has %(count)d. Use fewer columns or papers."
            )
            raise _refuse("too_many_cells", message, most=MAX_CELLS, count=cells)
    return [{"question": question} for question in questions]
