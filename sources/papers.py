"""What members do to papers. Callers have checked that the user may change the library."""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.workspaces import access, audit
from citedrag.workspaces.models import User, Workspace
from sources import files, metadata
from sources.holdings import Shelf
from sources.imports import jobs, records
from sources.models import Document, ImportItem, ImportJob, Paper, SourceItem, Tombstone

Ids = Iterable[UUID | str]


@transaction.atomic
def edit(workspace: Workspace, user: User | None, paper: Paper, /, **fields: Any) -> Paper:
    """Fields that change are marked as edited, and no refresh overwrites them."""
    cleaned = metadata.clean(fields)
    if "title" in fields and "title" not in cleaned:
        raise Refusal("invalid_metadata", _("A paper needs a title."))
    for name in ("doi", "arxiv_id", "url", "year"):
        if fields.get(name) and name not in cleaned:
            named = {"value": fields[name], "field": Paper._meta.get_field(name).verbose_name}  # type: ignore[union-attr]
            raise Refusal("invalid_metadata", _("“%(value)s” is not a valid %(field)s.") % named)
    shelf = Shelf(jobs.locked(workspace.pk), [paper.pk])
    if not (holding := shelf.holdings.get(paper.pk)):
        raise access.not_found()
    current, blank = holding.paper, Paper()
    for name in fields.keys() & set(Paper.METADATA):
        value = cleaned.get(name, getattr(blank, name))
        if name == "tags":
            _edit_tags(current, add=set(value) - set(current.tags), remove=set(current.tags) - set(value))
        elif value != getattr(current, name):
            setattr(current, name, value)
            current.edited_fields = sorted({*current.edited_fields, name})
    shelf.save()
    paper.refresh_from_db()
    return paper


@transaction.atomic
def tag(
    workspace: Workspace, user: User | None, paper_ids: Ids, add: Iterable[str] = (), remove: Iterable[str] = ()
) -> int:
    """Tags that a source adds later still arrive."""
    jobs.locked(workspace.pk)
    added, removed = metadata.labels(add), metadata.labels(remove)
    papers = list(workspace.papers.filter(pk__in=list(paper_ids)))
    for paper in papers:
        _edit_tags(paper, added, removed)
    Paper.objects.bulk_create(
        papers, batch_size=1000, update_conflicts=True, unique_fields=["id"], update_fields=["tags", "tag_edits"]
    )
    return len(papers)


def _edit_tags(paper: Paper, add: Iterable[str], remove: Iterable[str]) -> None:
    paper.tag_edits = paper.tag_edits | dict.fromkeys(add, True) | dict.fromkeys(remove, False)
    paper.tags = metadata.edited_tags(paper.tags, paper.tag_edits)


@transaction.atomic
def remove(workspace: Workspace, user: User | None, paper_ids: Ids) -> int:
    """Out of search and storage, never out of a source. No refresh brings them back."""
    jobs.locked(workspace.pk)
    papers = workspace.papers.filter(pk__in=list(paper_ids))
    described = list(papers.values("title", "doi", "arxiv_id"))
    items = SourceItem.objects.filter(paper__in=papers).values_list("source", "library", "key")
    texts = Document.objects.filter(paper__in=papers, status=Document.Status.READY, is_note=False)
    identities = {identity for paper in described for identity in metadata.identities(paper)}
    identities |= {records.item_identity(*item) for item in items}
    identities |= {f"file:{sha256}" for sha256 in texts.values_list("sha256", flat=True)}
    Tombstone.objects.bulk_create(
        (Tombstone(workspace=workspace, identity=identity, removed_at=Now()) for identity in identities),
        batch_size=5000,
        update_conflicts=True,
        unique_fields=["identity", "workspace"],
        update_fields=["removed_at"],
    )
    if described:
        titles = [paper["title"] for paper in described[:100]]
        audit.record(user, "papers.removed", workspace, count=len(described), titles=titles)
        delete(papers)
    return len(described)


def delete(papers: QuerySet[Paper]) -> None:
    """Call it under the workspace's lock."""
    from sources.search import indexing  # NumPy and tantivy would slow the start of every command

    documents = list(Document.objects.filter(paper__in=papers).only("workspace", "sha256"))
    holders = ImportItem.objects.filter(paper__in=papers, status__in=ImportItem.OUTCOMES).exclude(held_files=[])
    jobs.release_files(holders)
    files.discard(document.sha256 for document in documents)
    indexing.deactivate(documents)
    papers.only("id").delete()


@transaction.atomic
def reindex(workspace: Workspace, user: User | None, paper_ids: Ids) -> ImportJob:
    job = jobs.create(jobs.locked(workspace.pk), user, None, ImportJob.Action.REINDEX)
    papers = workspace.papers.filter(pk__in=list(paper_ids)).annotate(size=Sum("documents__size", default=0))
    rows = (
        ImportItem(job=job, key=str(paper_id), label=title, weight=size, record={"key": str(paper_id)})
        for paper_id, title, size in papers.values_list("id", "title", "size")
    )
    ImportItem.objects.bulk_create(rows, batch_size=1000)
    jobs.run(job)
    return job


def attach(workspace: Workspace, user: User | None, paper: Paper, uploads: Sequence[UploadedFile]) -> ImportJob:
    if paper.workspace_id != workspace.pk:
        raise access.not_found()
    return jobs.start_upload(workspace, user, uploads, paper_id=paper.pk)
