from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from ninja import Field, File, Router, Schema, Status, UploadedFile
from pydantic import StrictBool

from citedrag.api.auth import workspace_of
from citedrag.api.errors import ERRORS
from citedrag.api.schemas import Strict, Text
from citedrag.errors import Refusal
from citedrag.workspaces.models import Role
from sources import papers
from sources.imports import jobs, origins, results
from sources.imports.listing import Selection
from sources.models import ImportJob, Source

router = Router(tags=["imports"])


class Outcome(Schema):
    item_key: str
    label: str
    paper_id: UUID | None
    status: Literal["created", "updated", "skipped", "failed"]
    documents: int
    errors: list[dict[str, Any]]


class ImportOut(Schema):
    id: UUID
    action: ImportJob.Action
    status: Literal["listing", "running", "done", "cancelled", "failed"]  # the schema's "Status" is a run's
    source_id: UUID | None
    error: dict[str, Any] | None
    counts: dict[str, int]
    items: list[Outcome]


class SourceOut(Schema):
    id: UUID
    kind: str
    name: str
    refreshed_at: datetime | None


class SourceList(Schema):
    items: list[SourceOut]


class IdentifiersIn(Strict):
    kind: Literal["arxiv", "doi"]
    text: Text = Field(description="Ids, DOIs or their URLs, as you would paste them.")


class SelectionIn(Strict):
    keys: list[Text] | None = Field(None, description="These items. Otherwise the collection.")
    collection: Text = Field("", description="A collection's key. Empty is the whole library.")
    follow: StrictBool = False


STARTED: dict[Any, Any] = {202: ImportOut, **ERRORS}


def started(job: ImportJob) -> Status:
    job.refresh_from_db()
    return Status(202, results.job_json(job))


def _job(request: Any, slug: str, import_id: UUID) -> ImportJob:
    return get_object_or_404(workspace_of(request, slug, Role.EDITOR).import_jobs, pk=import_id)


def _source(request: Any, slug: str, source_id: UUID) -> Source:
    return get_object_or_404(workspace_of(request, slug, Role.EDITOR).sources, pk=source_id)


@router.post("/workspaces/{slug}/uploads", response=STARTED)
def upload(request: Any, slug: str, files: File[list[UploadedFile]]) -> Status:
    """Poll the import until its status is no longer `listing` or `running`."""
    return started(jobs.start_upload(workspace_of(request, slug, Role.EDITOR), request.auth.user, files))


@router.post("/workspaces/{slug}/papers/{uuid:paper_id}/files", response=STARTED)
def attach(request: Any, slug: str, paper_id: UUID, files: File[list[UploadedFile]]) -> Status:
    workspace = workspace_of(request, slug, Role.EDITOR)
    return started(papers.attach(workspace, request.auth.user, get_object_or_404(workspace.papers, pk=paper_id), files))


@router.post("/workspaces/{slug}/imports", response=STARTED)
def import_identifiers(request: Any, slug: str, body: IdentifiersIn) -> Status:
    source = origins.source_for(workspace_of(request, slug, Role.EDITOR), body.kind)
    return started(jobs.start(source, request.auth.user, Selection(text=body.text)))


@router.post("/workspaces/{slug}/bibliographies", response=STARTED)
def import_bibliography(request: Any, slug: str, file: File[UploadedFile]) -> Status:
    """BibTeX, RIS or CSL-JSON; or a zip of one with its attachments."""
    source = origins.source_for(workspace_of(request, slug, Role.EDITOR), "bibliography")
    return started(jobs.start_file(source, request.auth.user, file))


@router.get("/workspaces/{slug}/imports/{uuid:import_id}", response={200: ImportOut, **ERRORS})
def get_import(request: Any, slug: str, import_id: UUID) -> dict[str, Any]:
    return results.job_json(_job(request, slug, import_id))


@router.post("/workspaces/{slug}/imports/{uuid:import_id}/cancel", response=STARTED)
def cancel_import(request: Any, slug: str, import_id: UUID) -> Status:
    job = _job(request, slug, import_id)
    jobs.cancel(job, request.auth.user)
    return started(job)


@router.post("/workspaces/{slug}/imports/{uuid:import_id}/retry", response=STARTED)
def retry_import(request: Any, slug: str, import_id: UUID) -> Status:
    """A new import of what failed."""
    return started(jobs.retry(_job(request, slug, import_id), request.auth.user))


@router.get("/workspaces/{slug}/sources", response={200: SourceList, **ERRORS})
def list_sources(request: Any, slug: str) -> dict[str, Any]:
    return {"items": workspace_of(request, slug, Role.EDITOR).sources.order_by("created_at")}


@router.post("/workspaces/{slug}/sources/{uuid:source_id}/import", response=STARTED)
def import_from_source(request: Any, slug: str, source_id: UUID, body: SelectionIn) -> Status:
    source = _source(request, slug, source_id)
    if source.connector.entry != "browse":  # the keys of other kinds are paths, which only commands may name
        raise Refusal("not_browsable", _("This kind of source has no items to choose from."), 409)
    whole = Selection(collection=body.collection, follow=body.follow)
    selection = whole if body.keys is None else Selection(keys=body.keys)
    return started(jobs.start(source, request.auth.user, selection))


@router.post("/workspaces/{slug}/sources/{uuid:source_id}/refresh", response=STARTED)
def refresh_source(request: Any, slug: str, source_id: UUID) -> Status:
    return started(jobs.refresh(_source(request, slug, source_id), request.auth.user))
