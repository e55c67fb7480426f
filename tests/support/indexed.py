"""Searchable papers for tests that are not about importing."""

import hashlib
import tempfile
from pathlib import Path

from django.db import transaction

from sources.models import Document, Paper
from sources.parsing import parse
from sources.search import indexing


def add_paper(workspace, title, text, **fields):
    """Index Markdown text as a paper's one document. Needs the `models_dir` fixture."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "paper.md")
        path.write_text(text, encoding="utf-8")
        passages = parse(path, path.name).passages
    prepared = indexing.prepare(workspace, title, passages)
    with transaction.atomic():
        paper = Paper.objects.create(workspace=workspace, title=title, state=Paper.State.SEARCHABLE, **fields)
        document = Document.objects.create(
            workspace=workspace,
            paper=paper,
            sha256=hashlib.sha256(text.encode()).hexdigest(),
            filename=f"{title}.md",
            format="markdown",
            passage_count=len(passages),
        )
        indexing.activate(document, prepared)
    return paper
