from typing import Any
from uuid import UUID

from ninja import Field, Router, Schema, Status

from citedrag.api.auth import require_own_or_editor
from citedrag.api.errors import ERRORS
from citedrag.api.runs import REFUSALS, RunOut, run_of, run_reply
from citedrag.api.schemas import Strict
from runs.research import extensions, tables
from runs.submission import MAX_ID_LENGTH

router = Router(tags=["evidence tables"])


class CellOut(Schema):
    state: str
    value: str
    citations: list[int]
    claims: list[dict[str, Any]]
    error: str | None
    correction: dict[str, Any] | None


class RowOut(Schema):
    paper_id: UUID
    title: str
    year: int | None
    cells: list[CellOut]


class TableOut(Schema):
    columns: list[str]
    rows: list[RowOut]


class CorrectionIn(Strict):
    value: str = Field(description="Empty brings back what the run found.")


class ExtensionIn(Strict):
    client_request_id: str = Field(min_length=1, max_length=MAX_ID_LENGTH)
    paper_ids: list[UUID] = []
    columns: list[str] = []


@router.get("/runs/{uuid:run_id}/table", response={200: TableOut, **ERRORS})
def get_table(request: Any, run_id: UUID) -> dict[str, Any]:
    """A finished table with its corrections. Citation numbers are the run's."""
    return tables.load(run_of(request, run_id)).as_json()


@router.put("/runs/{uuid:run_id}/table/{uuid:paper_id}/{int:column}", response={200: CellOut, **ERRORS})
def correct_cell(request: Any, run_id: UUID, paper_id: UUID, column: int, body: CorrectionIn) -> dict[str, Any]:
    """Columns count from 1."""
    run = run_of(request, run_id)
    require_own_or_editor(request, run.author_id)
    tables.correct(run, request.auth.user, paper_id, column, body.value)
    return tables.locate(tables.load(run), paper_id, column)[1].as_json()


@router.post("/runs/{uuid:run_id}/table/extend", response={200: RunOut, 201: RunOut, **REFUSALS})
def extend_table(request: Any, run_id: UUID, body: ExtensionIn) -> Status:
    """A new run that works out only the new cells. It pauses for approval like any table."""
    run, created = extensions.extend(run_of(request, run_id), request.auth.user, **body.model_dump())
    return Status(201 if created else 200, run_reply(run))
