"""Read the passages that a search has found."""

import json
from dataclasses import dataclass
from typing import Any

from django.db import connection

from citedrag.workspaces.models import Workspace

Quote = dict[str, Any]


@dataclass
class Hit:
    passage_id: int
    document_id: str
    paper_id: str
    title: str
    filename: str
    file_sha256: str
    is_note: bool
    section: str
    kind: str
    language: str
    page: int
    page_label: str
    text: str
    score: float


def load(workspace: Workspace, scores: dict[int, float]) -> list[Hit]:
    """Hits in the order given, without a paper's repeats. A passage that is gone, or foreign, is dropped here."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT p.id, d.id::text, d.paper_id::text, paper.title, d.filename, d.sha256, d.is_note, p.section,
                p.kind, p.language, p.page, coalesce(d.page_labels ->> (p.page - 1), ''), p.text
            FROM search_passage p JOIN sources_document d ON d.id = p.document_id
                JOIN sources_paper paper ON paper.id = d.paper_id
            WHERE p.id = ANY(%s) AND d.workspace_id = %s AND d.status = 'ready'""",
            [list(scores), workspace.pk],
        )
        rows = {row[0]: row for row in cursor.fetchall()}
    distinct: dict[tuple[str, str], Hit] = {}
    for passage, score in scores.items():
        if passage in rows:
            hit = Hit(*rows[passage], score)  # type: ignore[call-arg]
            distinct.setdefault((hit.paper_id, hit.text), hit)
    return list(distinct.values())


def quotes(hits: list[Hit]) -> dict[int, list[Quote]]:
    """Each passage's sentences, in order, with all that a citation needs. Each starts with its passage's score."""
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT p.id, p.sentences::text, ARRAY(
                SELECT d.page_labels ->> ((s ->> 'page')::int - 1) FROM jsonb_array_elements(p.sentences) s)
            FROM search_passage p JOIN sources_document d ON d.id = p.document_id WHERE p.id = ANY(%s)""",
            [[hit.passage_id for hit in hits]],
        )
        rows = {passage: zip(json.loads(sentences), labels, strict=True) for passage, sentences, labels in cursor}
    return {
        hit.passage_id: [_quote(hit, index, *row) for index, row in enumerate(rows.get(hit.passage_id, ()))]
        for hit in hits
    }


def _quote(hit: Hit, index: int, sentence: dict[str, Any], page_label: str | None) -> Quote:
    return {
        "paper_id": hit.paper_id,
        "document_id": hit.document_id,
        "file_sha256": hit.file_sha256,
        "passage_id": hit.passage_id,
        "sentence": index,
        "title": hit.title,
        "filename": hit.filename,
        "page": sentence["page"],
        "page_label": page_label or "",
        "section": hit.section,
        "quote": sentence["text"],
        "boxes": sentence["boxes"],
        "is_note": hit.is_note,
        "score": hit.score,
    }
