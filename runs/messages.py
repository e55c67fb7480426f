"""From a graph's final state to the stored answer, and from stored answers to the next question's history."""

from typing import Any

from django.db import connection

from runs.models import Citation, Message, Run
from sources.models import Document, Paper

HISTORY_TURNS = 6
COPIED = (
    "file_sha256",
    "passage_id",
    "sentence",
    "title",
    "filename",
    "page",
    "page_label",
    "section",
    "quote",
    "boxes",
    "is_note",
)


def save(run: Run, state: dict[str, Any]) -> Message:
    cited = state.get("citations") or []
    papers = _still_there(Paper, [each.get("paper_id") for each in cited])
    documents = _still_there(Document, [each.get("document_id") for each in cited])
    Citation.objects.bulk_create(
        Citation(
            run=run,
            number=each["number"],
            paper_id=papers.get(each.get("paper_id")),
            document_id=documents.get(each.get("document_id")),
            **{name: each[name] for name in COPIED if each.get(name) is not None},
        )
        for each in cited
    )
    parts = {name: state[name] for name in ("claims", "nearest", "notices", "extra") if state.get(name)}
    return Message.objects.create(run=run, text=state["answer"], **parts)


def _still_there(model: type[Paper | Document], ids: list[str]) -> dict[str, Any]:
    """Those not removed since the search. The lock keeps them until the commit."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT id::text, id FROM {model._meta.db_table} WHERE id = ANY(%s::uuid[]) FOR KEY SHARE", [ids]
        )
        return dict(cursor.fetchall())


def history(run: Run) -> list[dict[str, Any]]:
    earlier = Run.objects.filter(session=run.session_id, committed=True).order_by("-created_at")
    return [
        {
            "question": turn.question,
            "answer": turn.message.text,
            "paper_ids": list(dict.fromkeys(str(each.paper_id) for each in turn.citations.all() if each.paper_id)),
        }
        for turn in reversed(earlier.select_related("message").prefetch_related("citations")[:HISTORY_TURNS])
    ]
