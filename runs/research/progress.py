"""How far an approved plan has got, read from the run's events."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from runs.graph.research.state import FAILED, FOUND, NOT_FOUND
from runs.models import Run
from runs.research import estimates, tables
from runs.wording import VERDICTS

TASK_STATES = {
    "waiting": (_("Waiting"), ""),
    "running": (_("Working"), "info"),
    FOUND: (_("Done"), "success"),
    NOT_FOUND: (_("Nothing found"), ""),
    FAILED: (_("Failed"), "error"),
}


def _questions(run: Run) -> list[str]:
    return [task["question"] for task in (run.decision or {})["tasks"]]


def _steps(run: Run, step: str) -> list[dict[str, Any]]:
    return list(run.events.filter(kind="trace", data__step=step).values_list("data", flat=True))


def of_report(run: Run) -> list[tuple[str, str, str]]:
    """Each task's question, the word for its state, and that word's tone."""
    latest = {step["index"]: step["state"] for step in _steps(run, "task")}
    states = (TASK_STATES[latest.get(index, "waiting")] for index in range(len(_questions(run))))
    return [(question, str(label), tone) for question, (label, tone) in zip(_questions(run), states, strict=True)]


def of_table(run: Run) -> dict[str, Any]:
    columns, papers = _questions(run), (run.plan or {})["papers"]
    cells = {place: {"text": cell.value} for place, cell in estimates.kept_cells(run).items()}
    for step in _steps(run, "row"):
        for cell in step["cells"]:
            shown = {
                "text": cell["text"] or tables.EMPTY_CELLS[cell["state"]],
                "flags": [VERDICTS[each] for each in cell["flags"]],
            }
            cells[step["paper_id"], cell["question"]] = cell | shown
    rows = [(paper, [cells.get((paper["paper_id"], column)) for column in columns]) for paper in papers]
    return {"columns": columns, "rows": rows, "done": sum(all(row) for _paper, row in rows)}
