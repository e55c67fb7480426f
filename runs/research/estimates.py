"""What an approved plan is expected to ask of the chat model."""

from dataclasses import dataclass

from citedrag.providers.chat.types import Resolved
from runs.graph.research.state import FAILED
from runs.models import Mode, Run
from runs.research import tables

# Prompt and reply together, for evidence of the usual length.
SECTION_TOKENS, SECTION_JUDGING_TOKENS = 3_000, 1_200
CELL_TOKENS, CELL_JUDGING_TOKENS, ROW_JUDGING_TOKENS = 650, 120, 150
PARTS_ACROSS_SECTIONS = 2  # the summary and the disagreements


@dataclass(frozen=True)
class Estimate:
    calls: int
    tokens: int
    new_cells: int | None = None


def estimate(run: Run, questions: list[str], model: Resolved | None) -> Estimate:
    writes, judges = model is not None, bool(model and model.judges)
    if run.mode != Mode.TABLE:
        parts = len(questions) + PARTS_ACROSS_SECTIONS
        return Estimate(parts * (writes + judges), parts * (writes * SECTION_TOKENS + judges * SECTION_JUDGING_TOKENS))
    done = kept_cells(run)
    wanted = [sum((paper["paper_id"], each) not in done for each in questions) for paper in (run.plan or {})["papers"]]
    cells, rows = sum(wanted), sum(map(bool, wanted))
    tokens = cells * (writes * CELL_TOKENS + judges * CELL_JUDGING_TOKENS) + rows * judges * ROW_JUDGING_TOKENS
    return Estimate(cells * writes + rows * judges, tokens, cells)


def kept_cells(run: Run) -> dict[tuple[str, str], tables.Cell]:
    """Those that an extension takes over, by paper and question."""
    if not hasattr(run, "extension"):
        return {}
    base = tables.load(run.extension.base)
    return {
        (row.paper_id, column): cell
        for row in base.rows
        for column, cell in zip(base.columns, row.cells, strict=True)
        if cell.state != FAILED
    }
