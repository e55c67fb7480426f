import operator
from typing import Annotated, Any, TypedDict

from runs.graph.cited import Cited, Result
from runs.graph.context import Filters

Task = dict[str, str]  # {"question": ...}
PaperRow = dict[str, Any]  # paper_id, title, year

FOUND, NOT_FOUND, FAILED = "found", "not_found", "failed"
REMOVED = "removed"  # a new column of a paper that has left the library


class Finding(TypedDict):
    """What came of one question: a section of a report, or a cell of a table."""

    question: str
    paper_id: str  # empty for a section
    state: str
    cited: Cited
    error: str


class Earlier(TypedDict):
    """The table that this run extends."""

    columns: list[str]  # with those to add
    rows: list[PaperRow]
    findings: list[Finding]


class State(Result, total=False):
    question: str
    history: list[dict[str, Any]]
    filters: Filters
    earlier: Earlier | None

    papers: list[PaperRow]
    paper_count: int
    planning_attempt: str
    tasks: list[Task]
    plan_note: str
    findings: Annotated[list[Finding], operator.add]
