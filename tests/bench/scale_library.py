"""A workspace of any size, made from real papers. Import it only after Django is set up."""

import copy
import hashlib
import tempfile
from pathlib import Path

import numpy as np
from django.db import connection, transaction
from tqdm import tqdm

from sources.models import Document, Paper
from sources.parsing import parse
from sources.search import indexing, lexical, upkeep

PAPERS_PER_COMMIT = 100
# Which copies carry each tag. They are spread evenly, so that a filter has no bearing on the subject.
TAGS = {"half": 2, "hundredth": 100}


def fill(workspace, texts, passages):
    """Repeat the texts until there are that many passages. Each vector is blended with a random other one,
    since an index of exact copies would be unlike any real one."""
    with tempfile.TemporaryDirectory() as folder:
        parsed = [(text.title, _parse(Path(folder, "paper.md"), text)) for text in texts]
    originals = indexing.prepare_many(workspace, parsed)
    real = np.stack([passage.vector for paper in originals for passage in paper if passage.row.language == "en"])
    random = np.random.default_rng(0)
    number = 0
    with tqdm(total=passages, unit=" passages", disable=None) as bar:
        while passages > 0:
            batch = []
            while passages > 0 and len(batch) < PAPERS_PER_COMMIT:
                original = originals[random.integers(len(originals))]
                batch.append((number, [_vary(passage, real, random) for passage in original]))
                number, passages = number + 1, passages - len(original)
                bar.update(len(original))
            _commit(workspace, batch)
    with connection.cursor() as cursor:
        cursor.execute("SET maintenance_work_mem = '2GB'")  # a real library's graph grows a paper at a time
        upkeep.work(workspace)
        cursor.execute("VACUUM ANALYZE")
    lexical.searchers(workspace)


def _parse(path, text):
    path.write_text(text.markdown, encoding="utf-8")
    return parse(path, path.name).passages


def _vary(passage, real, random):
    vector = passage.vector + 0.5 * real[random.integers(len(real))]
    return indexing.PreparedPassage(
        copy.copy(passage.row), passage.title, passage.model, vector / np.linalg.norm(vector)
    )


@transaction.atomic
def _commit(workspace, batch):
    documents = []
    for number, passages in batch:
        tags = [tag for tag, every in TAGS.items() if number % every == 0]
        paper = Paper(workspace=workspace, title=passages[0].title, tags=tags, state=Paper.State.SEARCHABLE)
        sha256 = hashlib.sha256(str(number).encode()).hexdigest()
        fields = {"sha256": sha256, "filename": f"{number}.md", "format": "markdown", "passage_count": len(passages)}
        documents.append((Document(workspace=workspace, paper=paper, **fields), passages))
    Paper.objects.bulk_create(document.paper for document, _ in documents)
    Document.objects.bulk_create(document for document, _ in documents)
    indexing.activate_many(documents)
