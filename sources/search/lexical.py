"""BM25 search. The tantivy indexes are this host's disposable copy of PostgreSQL, caught up before use.

Each language has its own, so that papers in one do not move the other's statistics.
"""

import math
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from uuid import UUID

import tantivy
from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout
from tantivy import Occur, Query

from citedrag.workspaces.models import Workspace
from sources.search.language import LANGUAGES
from sources.search.models import Change, Passage
from sources.search.terms import ANALYZER, spaced

FORMAT = "keywords-1"  # a new name here, after a change to the schema or the terms, makes every host rebuild
WRITER_MEMORY = 50_000_000

SCHEMA = (
    tantivy.SchemaBuilder()
    .add_unsigned_field("passage", indexed=True, fast=True)
    .add_text_field("document", tokenizer_name="raw", index_option="basic")
    .add_text_field("words", tokenizer_name="terms", index_option="freq")
    .build()
)


class Keywords:
    """A question's terms, against one index. A passage of usual length that has each of them once scores 1."""

    def __init__(self, searcher: tantivy.Searcher, terms: Iterable[str]) -> None:
        self._searcher = searcher
        counts = {term: min(searcher.doc_freq("words", term), searcher.num_docs) for term in terms}
        self.weights = {term: _rarity(count, searcher.num_docs) for term, count in counts.items()}
        self._full_score = sum(self.weights.values())
        self._query = Query.boolean_query(
            [(Occur.Should, Query.term_query(SCHEMA, "words", term, "freq")) for term in counts if counts[term]]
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
        return {int(passage or 0): hit[0] / self._full_score for passage, hit in zip(passages, hits, strict=True)}


def _rarity(count: int, total: int) -> float:
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


def searchers(workspace: Workspace) -> dict[str, tantivy.Searcher]:
    """For each language, a view of its index that holds every change committed so far."""
    with connection.cursor() as cursor:
        latest = "SELECT id FROM search_change WHERE workspace_id = %s ORDER BY revision DESC LIMIT 1"
        cursor.execute(f"SELECT ({latest})", [workspace.pk])
        (change,) = cursor.fetchone()
    return _searchers(workspace.pk, change)


@lru_cache(maxsize=8)
def _searchers(workspace_id: UUID, latest_change: UUID | None) -> dict[str, tantivy.Searcher]:
    with _lock(workspace_id):
        return _catch_up(workspace_id)


def catch_up_unless_busy(workspace_id: UUID) -> None:
    with suppress(Timeout), _lock(workspace_id).acquire(timeout=0):
        _catch_up(workspace_id)


def discard(workspace_id: UUID) -> None:
    with _lock(workspace_id):
        shutil.rmtree(_folder(workspace_id), ignore_errors=True)
    _searchers.cache_clear()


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


def _catch_up(workspace_id: UUID) -> dict[str, tantivy.Searcher]:
    folder = _folder(workspace_id)
    if applied := _last_applied(folder):
        with suppress(ValueError):  # how tantivy reports missing or damaged files
            return _apply(workspace_id, {each: tantivy.Index.open(str(folder / each)) for each in LANGUAGES}, applied)
    shutil.rmtree(folder, ignore_errors=True)
    for language in LANGUAGES:
        (folder / language).mkdir(parents=True)
    return _apply(workspace_id, {each: tantivy.Index(SCHEMA, str(folder / each)) for each in LANGUAGES}, None)


def _apply(workspace_id: UUID, indexes: dict[str, tantivy.Index], since: Change | None) -> dict[str, tantivy.Searcher]:
    """Safe to repeat after a crash: each changed document is taken out and read again."""
    log = Change.objects.filter(workspace=workspace_id, revision__gt=since.revision if since else 0)
    changes = list(log.order_by("revision").values_list("pk", "documents"))
    changed = list(dict.fromkeys(document for _change, documents in changes for document in documents))
    for language, index in indexes.items():
        index.config_reader("manual")
        index.register_tokenizer("terms", ANALYZER)
        stale = [document for document in changed if index.searcher().doc_freq("document", document)]
        entries = _entries(workspace_id, language, changed)
        first = list(islice(entries, 1))
        if stale or first:
            with index.writer(WRITER_MEMORY, num_threads=1) as writer:
                for document in stale:
                    writer.delete_documents_by_term("document", document)
                for entry in chain(first, entries):
                    writer.add_document(entry)
            index.reload()
    if changes:
        (_folder(workspace_id) / "last-change").write_text(str(changes[-1][0]))
    return {language: index.searcher() for language, index in indexes.items()}


def _entries(workspace_id: UUID, language: str, documents: list[str]) -> Iterator[tantivy.Document]:
    passages = Passage.objects.filter(document__workspace=workspace_id, language=language)
    rows = passages.values_list("pk", "document", "document__paper__title", "section", "text")
    for start in range(0, len(documents), 100):
        for passage, document, *words in rows.filter(document__in=map(UUID, documents[start : start + 100])):
            entry = tantivy.Document()
            entry.add_unsigned("passage", passage)
            entry.add_text("document", str(document))
            entry.add_text("words", spaced("\n".join(words)))
            yield entry
