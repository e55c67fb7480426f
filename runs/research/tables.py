"""A committed evidence table, with its corrections."""

import re
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from citedrag.errors import Refusal
from citedrag.text import storable
from citedrag.workspaces import access
from citedrag.workspaces.models import User
from runs import conversations, problems
from runs.checks.claims import plain
from runs.graph.research import state as states
from runs.models import Mode, Run
from runs.research.models import Correction

MAX_CORRECTION_LENGTH = 1_000
EMPTY_CELLS = {
    states.NOT_FOUND: gettext_lazy("not found in this paper"),
    states.FAILED: gettext_lazy("failed"),
    states.REMOVED: gettext_lazy("paper removed"),
}
_NUMBER = re.compile(r"((?<![\w.])[-−]?(?:\d{1,3}(?:,\d{3})+|\d{1,15})(?:\.\d+)?)")


@dataclass(frozen=True)
class Cell:
    state: str
    error: str
    text: str  # Markdown with the run's citation numbers
    claims: list[dict[str, Any]]
    correction: Correction | None

    @property
    def drawn(self) -> str:
        """What the run found, as plain text."""
        if self.state != states.FOUND:
            return str(EMPTY_CELLS[self.state])
        return self.claims[0]["text"] if self.claims[0]["reason"] == "quoted" else plain(self.text)

    @property
    def value(self) -> str:
        return self.correction.value if self.correction else self.drawn

    @property
    def citations(self) -> list[int]:
        return list(dict.fromkeys(number for claim in self.claims for number in claim["citations"]))

    @property
    def problem(self) -> str:
        return problems.word(self.error) if self.error else ""

    def as_json(self) -> dict[str, Any]:
        by = self.correction and self.correction.author
        return {
            "state": self.state,
            "value": self.value,
            "citations": self.citations,
            "claims": self.claims,
            "error": self.error or None,
            "correction": self.correction
            and {"found": self.drawn, "by": by and by.username, "at": self.correction.updated_at},
        }


@dataclass(frozen=True)
class Row:
    paper_id: str
    title: str
    year: int | None
    cells: list[Cell]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[Row]

    def sorted_by(self, column: int, descending: bool) -> list[Row]:
        """Column 0 is the paper. Numbers sort as numbers, and empty cells come last either way."""

        def is_empty(row: Row) -> bool:
            return column > 0 and row.cells[column - 1].state != states.FOUND and not row.cells[column - 1].correction

        def key(row: Row) -> list[Any]:
            pieces = _NUMBER.split((row.cells[column - 1].value if column else row.title).casefold())
            return [
                float(each.replace(",", "").replace("−", "-")) if at % 2 else each for at, each in enumerate(pieces)
            ]

        return sorted(sorted(self.rows, key=key, reverse=descending), key=is_empty)

    def as_json(self) -> dict[str, Any]:
        rows = [{**vars(row), "cells": [cell.as_json() for cell in row.cells]} for row in self.rows]
        return {"columns": self.columns, "rows": rows}


def has_table(run: Run) -> bool:
    return run.mode == Mode.TABLE and run.committed and "rows" in run.message.extra


def root_id(run: Run) -> Any:
    return run.extension.root_id if hasattr(run, "extension") else run.pk


def load(run: Run) -> Table:
    if not has_table(run):
        raise Refusal("no_table", _("This is not a finished evidence table."), 409)
    corrections = Correction.objects.filter(root=root_id(run)).select_related("author")
    corrected = {(str(each.paper_id), each.question): each for each in corrections}
    columns = run.message.extra["columns"]

    def row(stored: dict[str, Any]) -> Row:
        pairs = zip(columns, stored["cells"], strict=True)
        cells = [Cell(**cell, correction=corrected.get((stored["paper_id"], column))) for column, cell in pairs]
        return Row(stored["paper_id"], stored["title"], stored["year"], cells)

    return Table(columns, [row(stored) for stored in run.message.extra["rows"]])


def locate(table: Table, paper_id: object, column: int) -> tuple[Row, Cell]:
    """Columns count from 1."""
    row = next((row for row in table.rows if row.paper_id == str(paper_id)), None)
    if row is None or not 1 <= column <= len(table.columns):
        raise access.not_found()
    return row, row.cells[column - 1]


def correct(run: Run, user: User, paper_id: object, column: int, value: str) -> None:
    """An empty value brings back what the run found."""
    if not conversations.can_control(run, user):
        raise Refusal("forbidden", _("Only the person who asked, or an editor, can correct this table."), 403)
    table = load(run)
    row, _cell = locate(table, paper_id, column)
    value = " ".join(storable(value).split())
    if len(value) > MAX_CORRECTION_LENGTH:
        message = _("A cell can hold at most %(most)d characters. Shorten the correction.")
        raise Refusal("correction_too_long", message % {"most": MAX_CORRECTION_LENGTH}, 422)
    place = {"root_id": root_id(run), "paper_id": row.paper_id, "question": table.columns[column - 1]}
    if value:
        Correction.objects.update_or_create(**place, defaults={"value": value, "author": user})
    else:
        Correction.objects.filter(**place).delete()
