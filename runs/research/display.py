"""A committed table as the page shows it."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from runs.exports.outline import correction_mark
from runs.rendering import markdown
from runs.rendering.turns import Turn, Verdict
from runs.research.tables import Cell, Row, Table


@dataclass(frozen=True)
class CellDisplay:
    cell: Cell
    row: Row
    question: str
    url: str
    html: SafeString
    verdicts: list[Verdict]

    @property
    def correction_mark(self) -> str:
        return correction_mark(self.cell)


@dataclass(frozen=True)
class TableDisplay:
    turn: Turn
    table: Table
    sort: str = ""  # a column's number, 0 for the paper; a minus sign reverses it

    @property
    def headings(self) -> Iterator[tuple[str, str, str]]:
        """Each column's question, how it is sorted now, and the sort that a click asks for."""
        for number, question in enumerate(["", *self.table.columns]):
            order = {f"{number}": "ascending", f"-{number}": "descending"}.get(self.sort, "")
            yield question, order, f"-{number}" if order == "ascending" else f"{number}"

    @property
    def rows(self) -> Iterator[tuple[Row, list[CellDisplay]]]:
        columns, number = range(1, len(self.table.columns) + 1), self.sort.removeprefix("-")
        is_sorted = number in map(str, [0, *columns])
        for row in self.table.sorted_by(int(number), self.sort != number) if is_sorted else self.table.rows:
            yield row, [self.cell(row, column) for column in columns]

    def cell(self, row: Row, column: int) -> CellDisplay:
        cell, run, sources = row.cells[column - 1], self.turn.run, self.turn.sources
        html = markdown.render(cell.text, lambda number: sources[number].marker if number in sources else f"[{number}]")
        verdicts = [
            Verdict("", claim, [sources[number] for number in claim["citations"]])
            for claim in cell.claims
            if claim["reason"] != "quoted"
        ]
        url = reverse("research:cell", args=[run.workspace.slug, run.pk, row.paper_id, column])
        shown = html if cell.text else format_html('<p class="muted">{}</p>', cell.drawn)
        return CellDisplay(cell, row, self.table.columns[column - 1], url, shown, verdicts)
