"""BM25 search. The tantivy index is this host's disposable copy of PostgreSQL, caught up before it is used."""

import math
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from uuid import UUID

import tantivy
from django.conf import settings
from filelock import FileLock, Timeout
from tantivy import Occur, Query

from citedrag.workspaces.models import Workspace
from sources.search.models import Change, Passage
from sources.search.terms import ANALYZER, spaced

FORMAT = "keywords-1"  # a new name here, after a change to the schema or the terms, makes every host rebuild
WRITER_MEMORY = 50_000_000

SCHEMA = (
    tantivy.SchemaBuilder()
    .add_unsigned_field("passage", indexed=True, fast=True)
    .add_text_field("document", tokenizer_name="raw", index_option="basic")
    # A field for each language, so that papers in one do not move the other's statistics.
    .add_text_field("en", tokenizer_name="terms", index_option="freq")
    .add_text_field("zh", tokenizer_name="terms", index_option="freq")
    .build()
)


class Keywords:
    """A question's terms, against the passages of one language."""

    def __init__(self, searcher: tantivy.Searcher, language: str, terms: Iterable[str]) -> None:
        self._searcher = searcher
        counts = {term: min(searcher.doc_freq(language, term), searcher.num_docs) for term in terms}
        self.weights = {term: _rarity(count, searcher.num_docs) for term, count in counts.items()}
        self._query = Query.boolean_query(
            [(Occur.Should, Query.term_query(SCHEMA, language, term, "freq")) for term in counts if counts[term]]
        )

    def best(self, limit: int) -> dict[int, float]:
        return self._scores(self._query, limit)

    def best_within(self, documents: Iterable[UUID], limit: int) -> dict[int, float]:
        return self._among("document", [str(document) for document in documents], limit)

    def scores(self, passages: Collection[int]) -> dict[int, float]:
        return self._among("passage", list(passages), len(passages)) if passages else {}

    def _among(self, field: str, values: list[str] | list[int], limit: int) -> dict[int, float]:
        scope = Query.const_score_query(Query.term_set_query(SCHEMA, field, values), 0)
        return self._scores(Query.boolean_query([(Occur.Must, scope), (Occur.Must, self._query)]), limit)

    def _scores(self, query: Query, limit: int) -> dict[int, float]:
        hits = self._searcher.search(query, limit, count=False).hits
        passages = self._searcher.fast_field_values("passage", [address for _score, address in hits])
        return {int(passage or 0): score for passage, (score, _address) in zip(passages, hits, strict=True)}


def _rarity(count: int, total: int) -> float:
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


def searcher(workspace: Workspace) -> tantivy.Searcher:
    """A view of the index that holds every change committed so far."""
    latest = Change.objects.filter(workspace=workspace).order_by("-revision").values_list("pk", flat=True).first()
    return _searcher(workspace.pk, latest)


@lru_cache(maxsize=8)
def _searcher(workspace_id: UUID, latest_change: UUID | None) -> tantivy.Searcher:
    with _lock(workspace_id):
        index = _catch_up(workspace_id)
        index.reload()
        return index.searcher()


def catch_up_unless_busy(workspace_id: UUID) -> None:
    with suppress(Timeout), _lock(workspace_id).acquire(timeout=0):
        _catch_up(workspace_id)


def discard(workspace_id: UUID) -> None:
    with _lock(workspace_id):
        shutil.rmtree(_folder(workspace_id), ignore_errors=True)
    _searcher.cache_clear()


def discard_outdated() -> None:
    """Remove this host's copies of workspaces that were cleared or deleted through another host."""
    for folder in filter(Path.is_dir, (settings.INDEX_DIR / FORMAT).glob("*")):
        with _lock(UUID(folder.name)):
            if _last_applied(folder) is None:
                shutil.rmtree(folder, ignore_errors=True)


def _folder(workspace_id: UUID) -> Path:
    return settings.INDEX_DIR / FORMAT / str(workspace_id)


def _lock(workspace_id: UUID) -> FileLock:
    settings.INDEX_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    return FileLock(_folder(workspace_id).with_suffix(".lock"))


def _last_applied(folder: Path) -> Change | None:
    try:
        return Change.objects.filter(pk=UUID((folder / "last-change").read_text())).first()
    except (FileNotFoundError, ValueError):
        return None


def _catch_up(workspace_id: UUID) -> tantivy.Index:
    folder = _folder(workspace_id)
    if applied := _last_applied(folder):
        with suppress(ValueError):  # how tantivy reports missing or damaged files
            if tantivy.Index.exists(str(folder)):
                return _apply(workspace_id, applied.revision)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return _apply(workspace_id, 0)


def _apply(workspace_id: UUID, after_revision: int) -> tantivy.Index:
    """Safe to repeat after a crash: each changed document is taken out and read again."""
    folder = _folder(workspace_id)
    index = tantivy.Index(SCHEMA, str(folder))
    index.config_reader("manual")
    index.register_tokenizer("terms", ANALYZER)
    log = Change.objects.filter(workspace=workspace_id, revision__gt=after_revision).order_by("revision")
    if not (changes := list(log.values_list("pk", "documents"))):
        return index
    changed = list(dict.fromkeys(document for _change, documents in changes for document in documents))
    with index.writer(WRITER_MEMORY, num_threads=1) as writer:
        for document in changed if after_revision else ():
            writer.delete_documents_by_term("document", document)
        for start in range(0, len(changed), 100):
            _add(writer, workspace_id, changed[start : start + 100])
    (folder / "last-change").write_text(str(changes[-1][0]))
    return index


def _add(writer: tantivy.IndexWriter, workspace_id: UUID, documents: list[str]) -> None:
    passages = Passage.objects.filter(document__in=documents, document__workspace=workspace_id)
    rows = passages.values_list("pk", "document", "language", "document__paper__title", "section", "text")
    for passage, document, language, title, section, text in rows:
        entry = tantivy.Document()
        entry.add_unsigned("passage", passage)
        entry.add_text("document", str(document))
        entry.add_text(language, spaced(f"{title}\n{section}\n{text}"))
        writer.add_document(entry)
