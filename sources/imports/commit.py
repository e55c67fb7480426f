"""The quick half of an import: one transaction that files a batch of items and records their outcomes."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID

from django.utils import timezone

from citedrag.dispatch.models import Stopped
from citedrag.text import storable_json
from citedrag.workspaces.models import Workspace
from sources import files, holdings, metadata
from sources.holdings import SCAN_WAITING, Holding, Shelf
from sources.imports import matching, records
from sources.imports.problems import problem
from sources.imports.reading import Part, Work
from sources.models import DocumentLink, ImportItem, ImportJob, SourceItem, Tombstone

Status = ImportItem.Status


@contextmanager
def guarded(job: ImportJob, works: Sequence[Work]) -> Iterator[Workspace]:
    """A transaction that is refused if the import was cancelled or taken back, or its workspace cleared."""
    staged = {part.sha256: part.path for work in works for part in work.parts if part.parsed and part.path}
    try:
        with files.storing(staged):
            workspace = holdings.lock(job.workspace_id)
            ours = ImportItem.objects.filter(pk__in=[work.row.pk for work in works], status=Status.RUNNING)
            if not workspace or workspace.generation != job.workspace_generation:
                raise Stopped
            if ours.filter(claimed_by=works[0].row.claimed_by).count() != len(works):
                raise Stopped
            yield workspace
    except Stopped:
        files.sweep()
        raise


def record(works: Sequence[Work], statuses: Sequence[str]) -> None:
    """Ends each item, or sends it to the back of the queue for its second pass."""
    rows = [copy.copy(work.row) for work in works]  # the transaction may yet fail, and be tried again
    released: list[str] = []
    for work, row, status in zip(works, rows, statuses, strict=True):
        row.documents += work.indexed
        errors = work.errors + work.warnings
        row.errors = storable_json([error for error in errors if error["code"] != SCAN_WAITING])
        if row.first_pass and (row.documents or status != Status.FAILED):
            status = row.first_pass
        row.status, row.finished_at, row.claimed_by = status, timezone.now(), ""
        if work.unfinished and not row.second_pass:
            row.status, row.finished_at, row.second_pass = Status.PENDING, None, True
            row.first_pass = status if status in (Status.CREATED, Status.UPDATED) else ""
        elif not work.errors:
            # A file that was indexed has its document to keep it.
            indexed = {part.sha256 for part in work.parts} if row.paper_id else set()
            released += set(row.held_files) - indexed
            row.record, row.held_files = None, []
    written = ["status", "finished_at", "claimed_by", "second_pass", "first_pass", "errors", "record", "held_files"]
    ImportItem.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=[*written, "paper", "documents", "label"],
    )
    files.discard(released)


class Unread(Exception):
    """These parts were expected to be indexed already, but are not in the paper that they belong to."""

    def __init__(self, work: Work, parts: list[Part]) -> None:
        self.work, self.parts = work, parts


def commit(job: ImportJob, works: Sequence[Work]) -> None:
    with guarded(job, works) as workspace:
        filing = _Filing(job, workspace, works)
        statuses = [filing.file(work) for work in works]
        filing.save()
        record(works, statuses)


class _Filing:
    def __init__(self, job: ImportJob, workspace: Workspace, works: Sequence[Work]) -> None:
        self.job, self.works, self.library = job, works, job.selection.get("library", "")
        known = SourceItem.objects.filter(source=job.source, library=self.library, key__in=[w.row.key for w in works])
        candidates = matching.candidates(workspace, works)
        paper_ids = {*known.values_list("paper", flat=True), *candidates}
        self.attach_to = UUID(job.selection["paper"]) if "paper" in job.selection else None
        self.shelf = Shelf(workspace, paper_ids | ({self.attach_to} if self.attach_to else set()))
        self.matcher = matching.Matcher(self.shelf, candidates)
        self.items = {
            item.key: item
            for holding in self.shelf.holdings.values()
            for item in holding.items
            if (item.source_id, item.library) == (job.source_id, self.library)
        }
        identities = [identity for work in works for identity in self._identities(work)]
        self.tombstones = {each.identity: each for each in workspace.tombstones.filter(identity__in=identities)}
        self.lifted: list[int] = []

    def file(self, work: Work) -> str:
        item = self.items.get(work.row.key)
        current = self._holding(item.paper_id if item else self.attach_to)
        work.row.paper_id = current.paper.id if current else None
        if item and item.listed_at and item.listed_at > self.job.created_at:
            return Status.SKIPPED
        if work.item is None:
            if item and current:
                item.removed, item.listed_at = True, self.job.created_at
                current.unlink(item)
            work.warnings = [problem("item_deleted")]
            return Status.SKIPPED
        if not item and ((self.attach_to and not current) or self._was_removed(work)):
            work.errors, work.warnings, work.unfinished = [], [problem("paper_removed")], False
            return Status.SKIPPED
        if work.item.is_bare_file and not (item or work.parts):
            return Status.FAILED if work.errors else Status.SKIPPED
        item = item or SourceItem(source_id=self.job.source_id, library=self.library, key=work.row.key)
        return self._file(work, item, current)

    def _file(self, work: Work, item: SourceItem, current: Holding | None) -> str:
        assert work.item
        known = self.items.get(item.key) is item
        changed = known and (item.removed or item.metadata != work.stated)
        item.metadata, item.removed, item.listed_at = work.stated, False, self.job.created_at
        item.version = work.item.version
        item.link = work.item.link if work.item.link.startswith(("zotero://", "https://", "http://")) else ""
        item.children = records.children(work.item)
        item.errors = storable_json(work.errors + [w for w in work.warnings if w["code"] == SCAN_WAITING])
        item.looked_up = work.looked_up or item.looked_up
        if not metadata.identities(item.looked_up.get("asked", {})) & metadata.identities(work.known):
            item.looked_up = {}

        claim = matching.claim_of(work, item)
        holding, *twins = self.matcher.find(item, claim, current) or [self.shelf.new_paper(work.row.label)]
        created = not holding.items
        for twin in twins:
            self.shelf.merge(twin, holding)
        if known and current and current is not holding:
            current.unlink(item)
            current.items.remove(item)
        if not known or current is not holding:
            holding.items.append(item)
        self.matcher.note(holding, claim.identities)
        self.items[item.key] = item
        work.row.paper_id = item.paper_id = holding.paper.id

        before = {link.document.id for link in holding.links_of(item)}
        work.indexed = self._link(work, holding, item)
        after = {link.document.id for link in holding.links_of(item)}
        changed |= holding.describe() or bool(twins) or (known and before != after)
        work.row.label = work.row.label or holding.paper.title
        if work.errors and not after - before:
            return Status.FAILED
        return Status.CREATED if created else Status.UPDATED if changed or work.indexed else Status.SKIPPED

    def _link(self, work: Work, holding: Holding, item: SourceItem) -> int:
        """Points the item's links at its parts, and returns how many documents that adds."""
        if unread := [part for part in work.parts if not part.prepared and not holding.document(part.sha256)]:
            raise Unread(work, unread)
        earlier = {link.attachment_key: link for link in holding.links_of(item)}
        indexed = 0
        for part in work.parts:
            document = holding.document(part.sha256)
            link = earlier.pop(part.key, None)
            if part.parsed and part.prepared and (not document or len(part.parsed.ocr_pages) < len(document.ocr_pages)):
                document = part.document()
                document.generation = link.document.generation + 1 if link else 1
                self.shelf.add_document(holding, document, part.prepared)
                indexed += 1
            if not link:
                link = DocumentLink(item=item, attachment_key=part.key)
                holding.links.append(link)
            assert document
            link.document, link.fingerprint = document, part.fingerprint
        holding.links = [link for link in holding.links if link not in earlier.values()]
        return indexed

    def save(self) -> None:
        self.shelf.save()
        for work in self.works:
            if holding := self._holding(work.row.paper_id):
                work.row.paper_id = holding.paper.id
        if self.lifted:
            Tombstone.objects.filter(pk__in=self.lifted).delete()
        files.discard(part.sha256 for work in self.works if not work.indexed for part in work.parts if part.parsed)

    def _holding(self, paper_id: UUID | None) -> Holding | None:
        return (self.shelf.holdings.get(paper_id) or self.shelf.merged.get(paper_id)) if paper_id else None

    def _identities(self, work: Work) -> set[str]:
        own = records.item_identity(self.job.source_id, self.library, work.row.key)
        return {own, *metadata.identities(work.known), *(f"file:{part.sha256}" for part in work.parts)}

    def _was_removed(self, work: Work) -> bool:
        """A removal stands against any refresh, and against imports that began before it."""
        found = [self.tombstones[identity] for identity in self._identities(work) & self.tombstones.keys()]
        automatic = self.job.action == ImportJob.Action.REFRESH
        if any(automatic or each.removed_at > self.job.created_at for each in found):
            return True
        self.lifted += [each.pk for each in found]
        return False
