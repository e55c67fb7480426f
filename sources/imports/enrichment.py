"""Filling in metadata from Crossref or arXiv, in workspaces that chose it. It waits for an item's second pass."""

import threading
from collections.abc import Sequence
from datetime import date, timedelta
from uuid import UUID

from django.db import transaction

from citedrag.dispatch.models import Task
from citedrag.errors import Refusal
from sources import metadata
from sources.connectors.fields import batches
from sources.connectors.protocol import SourceError
from sources.holdings import Shelf
from sources.imports import jobs
from sources.imports.problems import problem
from sources.imports.reading import Work
from sources.models import ImportJob, Paper, SourceItem

FRESH_FOR = timedelta(days=30)


def look_up(job: ImportJob, works: Sequence[Work], stop: threading.Event) -> None:
    assert job.source
    # Pasted DOIs and arXiv ids have come from these services already.
    if not job.workspace.enrich_metadata or job.source.connector.entry == "paste" or "paper" in job.selection:
        return
    known = SourceItem.objects.filter(
        source=job.source, library=job.selection.get("library", ""), key__in=[work.row.key for work in works]
    )
    earlier = dict(known.values_list("key", "looked_up"))
    for work in works:
        asked = {name: work.known[name] for name in ("doi", "arxiv_id") if name in work.known}
        last = earlier.get(work.row.key, {})
        if not asked or (last.get("asked") == asked and date.fromisoformat(last["checked"]) > date.today() - FRESH_FOR):
            continue
        if not work.row.second_pass:
            work.unfinished = True
            continue
        try:
            work.looked_up = _record(work, stop) | {"asked": asked, "checked": date.today().isoformat()}
        except SourceError as error:
            work.warnings.append(error.stored)


def _record(work: Work, stop: threading.Event) -> dict:
    from sources.connectors import lookup

    known = work.known
    doi = metadata.publisher_doi(known)
    found = lookup.by_doi(doi, stop) if doi else lookup.by_arxiv(known["arxiv_id"], stop)
    record = metadata.clean(vars(found)) if found else {}
    if "title" in record and "title" in known and not metadata.titles_agree(record["title"], known["title"]):
        work.warnings.append(problem("record_disagrees", title=record["title"]))
        return {"disagrees": True}
    return record


def mark_retractions(task: Task) -> None:
    """Papers are retracted years after they were imported, and Zotero's Web API never says so."""
    from sources.connectors import lookup

    workspace_id = UUID(task.subject_id)
    papers = Paper.objects.filter(workspace=workspace_id, workspace__enrich_metadata=True).exclude(doi="")
    papers = papers.exclude(source_items__looked_up__has_key="disagrees")
    for dois in batches(sorted(set(papers.filter(retracted=False).values_list("doi", flat=True))), 500):
        task.note_progress()
        try:
            retracted = [doi for doi, verdict in lookup.retractions(dois, task.stop).items() if verdict]
        except SourceError as error:
            raise Refusal(error.code, str(error)) from None
        with transaction.atomic():
            workspace = jobs.locked(workspace_id)
            shelf = Shelf(workspace, papers.filter(doi__in=retracted).values_list("id", flat=True))
            for holding in shelf.holdings.values():
                holding.paper.retracted_doi = holding.paper.doi
            shelf.save()
