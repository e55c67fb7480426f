"""Put documents into search and take them out.

`prepare` does the slow work, outside any transaction. The rest runs in the caller's transaction,
which has locked the workspace's row.
"""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import F

from citedrag.errors import Refusal
from citedrag.text import storable
from citedrag.workspaces.models import Workspace
from sources.models import Document
from sources.parsing import types as parsing
from sources.search import embedders, lexical, local_models, upkeep, vectors
from sources.search.language import LANGUAGES, detect
from sources.search.models import Change, EmbeddingModel, Passage, Space
from sources.search.spaces import Spaces, same_model

logger = logging.getLogger(__name__)

# A long import keeps the keyword index close behind, so that no search has much to catch up on.
CATCH_UP_EVERY = 5000  # passage ids


@dataclass
class PreparedPassage:
    row: Passage
    title: str
    model: EmbeddingModel | None = None
    vector: np.ndarray | None = None


Prepared = list[PreparedPassage]


def prepare(workspace: Workspace, title: str, passages: Sequence[parsing.Passage]) -> Prepared:
    return prepare_many(workspace, [(title, passages)])[0]


def prepare_many(workspace: Workspace, documents: Iterable[tuple[str, Sequence[parsing.Passage]]]) -> list[Prepared]:
    prepared = [
        [_describe(storable(title), position, passage) for position, passage in enumerate(passages)]
        for title, passages in documents
    ]
    spaces = Spaces(workspace)
    for language in LANGUAGES:
        if passages := [passage for each in prepared for passage in each if passage.row.language == language]:
            _embed(spaces, language, passages)
    return prepared


def _describe(title: str, position: int, passage: parsing.Passage) -> PreparedPassage:
    text, section = storable(passage.text), storable(passage.section)
    row = Passage(
        position=position,
        section=section,
        kind=passage.kind,
        language=detect(text),
        page=passage.sentences[0].page,
        digest=UUID(bytes=hashlib.sha256(f"{title}\n{text}".encode()).digest()[:16]),
        text=text,
        sentences=[
            {"text": storable(sentence.text), "page": sentence.page, "boxes": sentence.boxes}
            for sentence in passage.sentences
        ],
    )
    return PreparedPassage(row, title)


def _embed(spaces: Spaces, language: str, passages: list[PreparedPassage]) -> None:
    """Embed for questions in the passages' own language. Other spaces, or this one if it fails, catch up later."""
    space = spaces.answering(language, language)
    if space and space.error:
        return
    model = space.model if space else spaces.wanted_model(language, language)
    known = vectors.by_digest(space, [passage.row.digest for passage in passages]) if space else {}
    new = {each.row.digest: (each.title, each.row.text) for each in passages if each.row.digest not in known}
    try:
        local_models.fetch(model, language)
        if new:
            embedded = embedders.embed_passages(model, list(new.values()))
            embedders.check_dimensions(model, space.dimensions if space else 0, embedded[0])
            known.update(zip(new, embedded, strict=True))
    except Refusal as refusal:
        logger.warning("Passages are searchable by keyword alone for now. %s", refusal.message)
        if space:
            Space.objects.filter(pk=space.pk).update(error=refusal.message, pending=True)
        return
    for passage in passages:
        passage.model, passage.vector = model, known[passage.row.digest]


def activate(document: Document, prepared: Prepared) -> None:
    activate_many([(document, prepared)])


def activate_many(documents: Sequence[tuple[Document, Prepared]]) -> None:
    """Make saved documents of one workspace searchable."""
    passages = []
    for document, prepared in documents:
        for passage in prepared:
            passage.row.pk, passage.row.workspace_id, passage.row.document_id = None, document.workspace_id, document.pk
        passages += prepared
    if not passages:
        return
    workspace = documents[0][0].workspace
    Passage.objects.bulk_create([passage.row for passage in passages], batch_size=1000)
    _store_vectors(Spaces(workspace), passages)
    record_change([document for document, _prepared in documents])
    if (passages[0].row.pk - 1) // CATCH_UP_EVERY != passages[-1].row.pk // CATCH_UP_EVERY:
        transaction.on_commit(partial(lexical.catch_up_unless_busy, workspace.pk), robust=True)


def _store_vectors(spaces: Spaces, passages: list[PreparedPassage]) -> None:
    for language in {passage.row.language for passage in passages} - set(spaces.languages):
        spaces.ensure_wanted(language, language).pending = False  # there are no earlier passages for it to lack
    for space in spaces.all:
        if own := [passage for passage in passages if passage.row.language == space.language]:
            rows = [
                (passage.row.pk, passage.row.document_id, passage.vector)
                for passage in own
                if passage.model and passage.vector is not None and same_model(passage.model, space.model)
            ]
            whole = not space.pending and len(rows) == len(own)
            upkeep.add_vectors(space, rows, filled_to=own[-1].row.pk if whole else space.filled_to, whole=whole)
    if any(map(upkeep.needs_work, spaces.all)):
        upkeep.request(spaces.workspace)


def deactivate(documents: Iterable[Document]) -> None:
    """Take documents of one workspace out of search. Call it before they are deleted."""
    documents = list(documents)
    Passage.objects.filter(document__in=documents).delete()
    record_change(documents)


@transaction.atomic(savepoint=False)
def record_change(documents: Sequence[Document]) -> None:
    """Have every host index these documents' words again, as after an edit of their paper's title."""
    if not documents:
        return
    workspace_id = documents[0].workspace_id
    workspace = Workspace.objects.filter(pk=workspace_id)
    workspace.update(index_revision=F("index_revision") + 1)
    revision = workspace.values_list("index_revision", flat=True).get()
    Change.objects.create(workspace_id=workspace_id, revision=revision, documents=[str(each.pk) for each in documents])


def clear(workspace: Workspace) -> None:
    for model in (Space, Passage, Change):
        model.objects.filter(workspace=workspace).delete()
    transaction.on_commit(partial(lexical.discard, workspace.pk), robust=True)
