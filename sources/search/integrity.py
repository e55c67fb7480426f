"""Check that a workspace's indexes agree with its rows, and mend them."""

from django.db import transaction
from django.db.models import Count, F

from citedrag.workspaces.models import Workspace
from sources.models import Document
from sources.search import indexing, lexical, upkeep, vectors
from sources.search.models import Passage, Space


def problems(workspace: Workspace) -> list[str]:
    """One line for each fault. This reads every row, so it is for `doctor` and not for a page."""
    documents = workspace.documents.annotate(rows=Count("passages"))
    counts = {
        "documents have lost passages: re-index their papers": documents.filter(
            status=Document.Status.READY, rows__lt=F("passage_count")
        ).count(),
        "retired documents still have passages": documents.filter(status=Document.Status.RETIRED, rows__gt=0).count(),
    }
    found = [f"{count} {what}" for what, count in counts.items() if count]
    for space in Space.objects.filter(workspace=workspace):
        if space.error:
            found.append(f"{space} is not being filled: {space.error}")
        if lacking := upkeep.lacking(space).filter(pk__lte=space.filled_to).count():
            found.append(f"{space} lacks the vectors of {lacking} passages")
        if space.has_graph and not vectors.graphs().get(space.pk):
            found.append(f"{space} has lost its HNSW index, so search is slow")
    return found + _keyword_problems(workspace)


def _keyword_problems(workspace: Workspace) -> list[str]:
    lexical.searchers(workspace)  # most of the catching up, before imports are held still
    with transaction.atomic():
        upkeep.lock(workspace.pk)
        indexed = sum(searcher.num_docs for searcher in lexical.searchers(workspace).values())
        rows = Passage.objects.filter(workspace=workspace).count()
    return [] if indexed == rows else [f"the keyword index holds {indexed} passages, and the database {rows}"]


def rebuild(workspace: Workspace) -> None:
    """Remake this host's keyword index, and queue missing vectors and graphs. Safe while the server runs."""
    with transaction.atomic():
        upkeep.lock(workspace.pk)
        indexing.deactivate(workspace.documents.filter(status=Document.Status.RETIRED))
        # A change, even of nothing, makes running processes open the index afresh.
        lexical.discard(workspace.pk)
        indexing.record_change(list(workspace.documents.all()[:1]))
        for space in Space.objects.filter(workspace=workspace):
            if upkeep.lacking(space).exists():
                space.filled_to, space.pending = 0, True
            space.error, space.has_graph = "", vectors.graphs().get(space.pk, False)
            space.save()
            if upkeep.needs_work(space):
                upkeep.request(workspace)
    lexical.searchers(workspace)
