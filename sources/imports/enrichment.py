"""Filling in metadata from Crossref or arXiv, in workspaces that chose it. It waits for an item's second pass."""

from collections.abc import Sequence
from datetime import date, timedelta

from sources import metadata
from sources.connectors.protocol import SourceError
from sources.imports.problems import problem
from sources.imports.reading import Work
from sources.models import ImportJob, SourceItem

FRESH_FOR = timedelta(days=30)


def look_up(job: ImportJob, works: Sequence[Work]) -> None:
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
            work.looked_up = _record(work) | {"asked": asked, "checked": date.today().isoformat()}
        except SourceError as error:
            work.warnings.append(error.stored)


def _record(work: Work) -> dict:
    from sources.connectors import lookup

    known = work.known
    doi = metadata.publisher_doi(known)
    found = lookup.by_doi(doi) if doi else lookup.by_arxiv(known["arxiv_id"])
    record = metadata.clean(vars(found)) if found else {}
    if "title" in record and "title" in known and not metadata.titles_agree(record["title"], known["title"]):
        work.warnings.append(problem("record_disagrees", title=record["title"]))
        return {}
    return record
