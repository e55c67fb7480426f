"""Submit, follow, cancel and resume runs. Their event stream is served by `runs.events`."""

from typing import Any, Literal
from uuid import UUID

from ninja import Field, Router, Schema, Status

from citedrag import logs
from citedrag.api.auth import require_own_or_editor, workspace_of
from citedrag.api.errors import ERRORS, ErrorReply
from citedrag.api.schemas import Strict
from citedrag.workspaces import access
from runs import conversations, lifecycle, serialize
from runs.models import PAUSED, Run
from runs.models import Status as RunStatus
from runs.submission import MAX_ID_LENGTH, Submission, submit

router = Router(tags=["runs"])
REFUSALS: dict[Any, Any] = {**ERRORS, 402: ErrorReply, 503: ErrorReply}


class ProviderIn(Strict):
    model: str | None = None
    temperature: float | None = None
    api_key: str | None = Field(None, repr=False, description="Used for this run's first attempt, and never kept.")


class FiltersIn(Strict):
    paper_ids: list[UUID] | None = None
    collections: list[str] | None = None
    tags: list[str] | None = None
    authors: list[str] | None = None
    year_from: int | None = Field(None, ge=-9999, le=9999)
    year_to: int | None = Field(None, ge=-9999, le=9999)
    item_types: list[str] | None = None


class RunIn(Strict):
    client_request_id: str = Field(min_length=1, max_length=MAX_ID_LENGTH, description="Repeat it when you retry.")
    question: str = Field(min_length=1)
    session_id: UUID | None = None
    mode: Literal["ask", "research", "table"] = "ask"
    provider_profile_id: UUID | Literal["quotes", ""] | None = None
    provider: ProviderIn | None = None
    filters: FiltersIn | None = None


class PlanTask(Schema):
    question: str


class ResumeIn(Strict):
    action: Literal["approve", "reject", "continue"]
    tasks: list[PlanTask] | None = Field(None, description="The edited plan. Leave it out to approve the draft.")


class RatingIn(Strict):
    rating: Literal[1, -1] | None


class CitationOut(Schema):
    number: int
    paper_id: UUID | None
    title: str
    filename: str
    page: int
    page_label: str
    section: str
    quote: str
    is_note: bool


class RunOut(Schema):
    run_id: UUID
    session_id: UUID
    client_request_id: str
    question: str
    mode: str
    status: RunStatus
    attempt: int
    committed: bool
    outcome: Literal["answered", "not_found"] | None
    answer: str | None
    error: dict[str, str] | None
    model: str | None
    tokens: int
    citations: list[CitationOut]
    claims: list[dict[str, Any]]
    nearest: list[dict[str, Any]]
    notices: list[dict[str, Any]]
    plan: dict[str, Any] | None
    decision: dict[str, Any] | None
    rating: int | None
    next_destination: str | None = Field(description="Where a paused run's text would go if it were resumed now.")
    request_id: str


class TaskOut(Schema):
    task_id: UUID
    status: Literal["PENDING", "RUNNING", "SUCCESS", "FAILED"]
    interrupted: bool
    error_code: str | None
    request_id: str


class ResultOut(Schema):
    answer: str | None
    citations: list[CitationOut]
    interrupts: list[dict[str, Any]]
    next_nodes: list[str]
    committed: bool
    request_id: str


def run_of(request: Any, run_id: UUID) -> Run:
    return conversations.run_for(request.auth.user, run_id, request.auth.workspace)


def _run_to_control(request: Any, run_id: UUID) -> Run:
    run = run_of(request, run_id)
    require_own_or_editor(request, run.author_id)
    return run


def _reply(body: dict[str, Any]) -> dict[str, Any]:
    return body | {"request_id": logs.current("request_id")}


def run_reply(run: Run) -> dict[str, Any]:
    destination = lifecycle.next_destination(run) if run.status in PAUSED else ""
    return _reply(serialize.run_json(run) | {"next_destination": destination or None})


@router.post("/workspaces/{slug}/runs", response={200: RunOut, 201: RunOut, **REFUSALS})
def submit_run(request: Any, slug: str, body: RunIn) -> Status:
    """201 for a new run, 200 for a repeat. Follow it at `GET /runs/{run_id}/events` (server-sent events)."""
    submission = Submission(**body.model_dump(exclude_none=True))
    run, created = submit(workspace_of(request, slug), request.auth.user, submission)
    return Status(201 if created else 200, run_reply(run))


@router.get("/runs/{uuid:run_id}", response={200: RunOut, **ERRORS})
def get_run(request: Any, run_id: UUID) -> dict[str, Any]:
    return run_reply(run_of(request, run_id))


@router.get("/runs/{uuid:run_id}/status", response={200: TaskOut, **ERRORS})
def get_status(request: Any, run_id: UUID) -> dict[str, Any]:
    """The run's latest task. SUCCESS with `interrupted` means that it stopped for approval."""
    if task := run_of(request, run_id).task:
        return _reply(serialize.task_json(task))
    raise access.not_found()


@router.get("/runs/{uuid:run_id}/result", response={200: ResultOut, **ERRORS})
def get_result(request: Any, run_id: UUID) -> dict[str, Any]:
    """What the graph has worked out. An answer is final only once `committed`."""
    return _reply(serialize.result(run_of(request, run_id)))


@router.post("/runs/{uuid:run_id}/cancel", response={200: RunOut, **ERRORS})
def cancel_run(request: Any, run_id: UUID) -> dict[str, Any]:
    return run_reply(lifecycle.cancel(_run_to_control(request, run_id), request.auth.user))


@router.post("/runs/{uuid:run_id}/resume", response={200: RunOut, **REFUSALS})
def resume_run(request: Any, run_id: UUID, body: ResumeIn) -> dict[str, Any]:
    return run_reply(lifecycle.resume(_run_to_control(request, run_id), request.auth.user, **body.model_dump()))


@router.put("/runs/{uuid:run_id}/rating", response={200: RunOut, **ERRORS})
def rate_run(request: Any, run_id: UUID, body: RatingIn) -> dict[str, Any]:
    run = run_of(request, run_id)
    conversations.rate(run, request.auth.user, body.rating)
    return run_reply(run)
