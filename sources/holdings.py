"""Papers with all that hangs on them, changed in memory and written back in a few statements."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.db import models
from django.utils import timezone

from citedrag.workspaces.models import Workspace
from sources import metadata
from sources.models import Document, DocumentLink, Paper, SourceItem

if TYPE_CHECKING:
    from sources.search.indexing import Prepared

SCAN_WAITING = "scan_waiting"


def lock(workspace_id: UUID) -> Workspace | None:
    """Every change to a workspace's library and imports happens under this lock. It does not hold up answers."""
    return Workspace.objects.select_for_update(no_key=True).filter(pk=workspace_id).first()


@dataclass(eq=False)
class Holding:
    paper: Paper
    items: list[SourceItem] = field(default_factory=list)  # oldest first
    documents: list[Document] = field(default_factory=list)  # the ready ones
    links: list[DocumentLink] = field(default_factory=list)

    def links_of(self, item: SourceItem) -> list[DocumentLink]:
        return [link for link in self.links if link.item is item]

    def unlink(self, item: SourceItem) -> None:
        self.links = [link for link in self.links if link.item is not item]

    def document(self, sha256: str) -> Document | None:
        return next((each for each in self.documents if each.sha256 == sha256), None)

    def redirect(self, old: Document, new: Document) -> None:
        for link in self.links:
            if link.document is old:
                link.document = new

    def describe(self) -> bool:
        """Works out the paper's fields and state, and says whether they changed."""
        paper, before = self.paper, _values(self.paper)
        live = [item for item in self.items if not item.removed]
        texts = [link.document for link in self.links if not link.document.is_note]
        if live:
            # Members' edits, then sources, then online records, then what the files say of themselves.
            layers = [item.metadata for item in live] + [item.looked_up for item in live]
            layers += [document.metadata for document in texts]
            layers += [{"title": PurePath(document.filename).stem} for document in texts[:1]]
            layers.append({"title": paper.title or live[0].key})
            for name in set(Paper.METADATA) - set(paper.edited_fields):
                if name in metadata.LABEL_FIELDS:
                    value: Any = sorted({label for item in live for label in item.metadata.get(name, ())})
                else:
                    empty = Paper._meta.get_field(name).get_default()  # type: ignore[union-attr]
                    value = next((layer[name] for layer in layers if layer.get(name)), empty)
                setattr(paper, name, value)
        paper.tags = metadata.edited_tags(paper.tags, paper.tag_edits)
        paper.authors = metadata.authors(paper.creators)
        paper.retracted = any(item.metadata.get("retracted") or item.looked_up.get("retracted") for item in self.items)
        paper.retracted |= bool(paper.doi) and paper.doi == paper.retracted_doi
        paper.state = _state(live, texts)
        return _values(paper) != before


def _state(live: Sequence[SourceItem], texts: Sequence[Document]) -> Paper.State:
    codes = {error["code"] for item in live for error in item.errors}
    if not live:
        return Paper.State.REMOVED_AT_SOURCE
    if texts:
        return Paper.State.SEARCHABLE
    if SCAN_WAITING in codes:
        return Paper.State.READING
    return Paper.State.FAILED if codes else Paper.State.NO_FILE


class Shelf:
    """Use it inside a transaction that holds the workspace's `lock`."""

    def __init__(self, workspace: Workspace, paper_ids: Iterable[UUID]) -> None:
        self.workspace = workspace
        papers = Paper.objects.filter(pk__in=set(paper_ids))
        self.holdings = {paper.id: Holding(paper) for paper in papers if paper.workspace_id == workspace.id}
        ids = list(self.holdings)
        items = {each.id: each for each in SourceItem.objects.filter(paper__in=ids).order_by("id")}
        documents = {each.id: each for each in Document.objects.filter(paper__in=ids, status=Document.Status.READY)}
        links = list(DocumentLink.objects.filter(paper__in=ids).order_by("id"))
        for item in items.values():
            self.holdings[item.paper_id].items.append(item)
        for document in documents.values():
            self.holdings[document.paper_id].documents.append(document)
        for link in links:
            link.item, link.document = items[link.item_id], documents[link.document_id]
            self.holdings[link.paper_id].links.append(link)
        loaded = [*(each.paper for each in self.holdings.values()), *items.values(), *documents.values(), *links]
        self._loaded = {row: _values(row) for row in loaded}
        self._titles = {paper_id: holding.paper.title for paper_id, holding in self.holdings.items()}
        self._prepared: dict[UUID, Prepared] = {}
        self.merged: dict[UUID, Holding] = {}

    def new_paper(self, title: str) -> Holding:
        holding = Holding(Paper(workspace=self.workspace, title=title))
        self.holdings[holding.paper.id] = holding
        return holding

    def add_document(self, holding: Holding, document: Document, prepared: "Prepared") -> None:
        """It takes over from an earlier reading of the same file."""
        document.workspace, document.paper = self.workspace, holding.paper
        if earlier := holding.document(document.sha256):
            document.generation = earlier.generation + 1
            holding.redirect(earlier, document)
        holding.documents.insert(0, document)
        self._prepared[document.id] = prepared

    def merge(self, absorbed: Holding, into: Holding) -> None:
        for document in absorbed.documents:
            if twin := into.document(document.sha256):
                absorbed.redirect(document, twin)
        for name in set(absorbed.paper.edited_fields) - set(into.paper.edited_fields):
            setattr(into.paper, name, getattr(absorbed.paper, name))
            into.paper.edited_fields = [*into.paper.edited_fields, name]
        into.paper.tag_edits = absorbed.paper.tag_edits | into.paper.tag_edits
        into.items += absorbed.items
        into.documents += absorbed.documents
        into.links += absorbed.links
        del self.holdings[absorbed.paper.id]
        self.merged = {old: into if new is absorbed else new for old, new in self.merged.items()}
        self.merged[absorbed.paper.id] = into

    def save(self) -> None:
        """Writes what changed, puts new documents into search, and retires those that no link needs."""
        from sources.search import indexing  # NumPy and tantivy would slow the start of every command

        holdings = self.holdings.values()
        retired, retitled = [], []
        for holding in holdings:
            holding.describe()
            linked = {link.document.id for link in holding.links}
            retired += [each for each in holding.documents if each.id not in linked and each.id not in self._prepared]
            holding.documents = [each for each in holding.documents if each.id in linked]
            retitled += [each for each in holding.documents if self._titles.get(each.paper_id) != holding.paper.title]
            rows: list[Any] = [*holding.items, *holding.documents, *holding.links]
            for row in rows:
                row.paper = holding.paper
        for document in retired:
            document.status, document.retired_at = Document.Status.RETIRED, timezone.now()
        documents = [document for holding in holdings for document in holding.documents]
        items = [item for holding in holdings for item in holding.items]
        links = [link for holding in holdings for link in holding.links]

        self._delete_missing(DocumentLink, links)
        self._write([holding.paper for holding in holdings])
        self._write(items)
        self._write(documents + retired)
        self._write(links)
        self._delete_missing(SourceItem, items)
        if retired:
            indexing.deactivate(retired)
        indexing.record_change([each for each in retitled if each.id not in self._prepared])
        if new := [(each, self._prepared[each.id]) for each in documents if each.id in self._prepared]:
            indexing.activate_many(new)
        for old_id, holding in self.merged.items():
            _replace_paper(old_id, holding.paper)

    def _write(self, rows: Sequence[Any]) -> None:
        if not rows:
            return
        manager = type(rows[0]).objects
        changed = [row for row in rows if not row._state.adding and _values(row) != self._loaded[row]]
        manager.bulk_create([row for row in rows if row._state.adding], batch_size=1000)
        for row in changed:
            differing = {name: value for name, value in _values(row).items() if value != self._loaded[row][name]}
            manager.filter(pk=row.pk).update(**differing)

    def _delete_missing(self, model: Any, kept: Sequence[models.Model]) -> None:
        loaded = {row.pk for row in self._loaded if isinstance(row, model)}
        if missing := loaded - {row.pk for row in kept}:
            model.objects.filter(pk__in=missing).delete()


def _values(row: models.Model) -> dict[str, Any]:
    """Lists and dicts are not copied, so assign new ones rather than change them in place."""
    return {column.attname: getattr(row, column.attname) for column in row._meta.concrete_fields}


def referrers(model: type[models.Model]) -> list[Any]:
    """Foreign keys to a model from any app, citations among them."""
    return [each.field for each in model._meta.get_fields(include_hidden=True) if isinstance(each, models.ManyToOneRel)]


def _replace_paper(old_id: UUID, paper: Paper) -> None:
    for key in referrers(Paper):
        key.model._base_manager.filter(**{key.name: old_id}).update(**{key.name: paper})
    Paper.objects.filter(pk=old_id).delete()
