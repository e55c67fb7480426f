"""Reading a paper's stored files again. The old reading answers until the new one is in."""

from collections.abc import Sequence
from uuid import UUID

from sources.holdings import Shelf
from sources.imports import commit as committing
from sources.imports.problems import problem
from sources.imports.reading import Part, Reader, Work
from sources.imports.records import NOTES_KEY
from sources.models import Document, ImportItem, ImportJob

Status = ImportItem.Status


def read(reader: Reader, works: Sequence[Work]) -> None:
    for work in works:
        documents = Document.objects.filter(paper=UUID(work.row.key), status=Document.Status.READY).select_related(
            "paper"
        )
        for document in documents:
            work.stated = {"title": document.paper.title}
            work.parts.append(part := Part.of(document, NOTES_KEY if document.is_note else ""))
            reader.read(work, part)
            # A reading that still lacks its scanned pages must not replace one that has them.
            if part.parsed and part.parsed.ocr_pages:
                work.give_up(part)
        if not documents:
            work.errors.append(problem("nothing_to_index"))


def commit(job: ImportJob, works: Sequence[Work]) -> None:
    with committing.guarded(job, works) as workspace:
        shelf = Shelf(workspace, [UUID(work.row.key) for work in works])
        statuses = [_replace(shelf, work) for work in works]
        shelf.save()
        committing.record(works, statuses)


def _replace(shelf: Shelf, work: Work) -> str:
    work.indexed, work.row.paper_id = 0, None
    if not (holding := shelf.holdings.get(UUID(work.row.key))):
        work.errors, work.warnings, work.unfinished = [], [problem("paper_removed")], False
        return Status.SKIPPED
    work.row.paper_id = holding.paper.id
    for part in work.parts:
        if part.prepared and holding.document(part.sha256):
            shelf.add_document(holding, part.document(), part.prepared)
            work.indexed += 1
    return Status.UPDATED if work.indexed else Status.FAILED if work.errors else Status.SKIPPED
