"""Store and search vectors in pgvector. All are of unit length, so an inner product is a cosine."""

import struct
from collections.abc import Collection, Iterable
from typing import Any
from uuid import UUID

import numpy as np
from django.db import connection

from sources.search.models import Space

# An exact scan of this many vectors takes a few milliseconds, and smaller spaces are spared the cost of a graph.
GRAPH_FROM = 20_000
MIN_BREADTH, MAX_BREADTH = 150, 1000  # HNSW's ef_search
GRAPH_PREFIX = "search_graph_"

Row = tuple[int, UUID, np.ndarray]  # passage, document, vector


def store(space: Space, rows: Iterable[Row]) -> None:
    statement = "COPY search_vector (space_id, passage_id, document_id, embedding) FROM STDIN (FORMAT BINARY)"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        copy.set_types(["int8", "int8", "uuid", "bytea"])  # binary COPY names no types: the bytes are a halfvec
        for passage_id, document_id, vector in rows:
            packed = struct.pack(">hh", len(vector), 0) + vector.astype(">f2").tobytes()
            copy.write_row((space.pk, passage_id, document_id, packed))


def by_digest(space: Space, digests: list[UUID]) -> dict[UUID, np.ndarray]:
    """The vectors that the space already holds for these contents."""
    found = _rows(
        """SELECT wanted.digest, halfvec_send(held.embedding) FROM unnest(%s::uuid[]) AS wanted (digest), LATERAL (
            SELECT embedding FROM search_passage p JOIN search_vector v ON v.passage_id = p.id AND v.space_id = %s
            WHERE p.digest = wanted.digest LIMIT 1) AS held""",
        [digests, space.pk],
    )
    return {digest: np.frombuffer(packed, ">f2", offset=4) for digest, packed in found}


def nearest(space: Space, vector: np.ndarray, limit: int) -> dict[int, float]:
    """Cosines of the closest passages in the whole space."""
    if not space.has_graph:
        return _closest("space_id = %s", [space.pk], vector, limit)
    return dict(
        _rows(
            f"""SET LOCAL hnsw.ef_search = %s; SET LOCAL hnsw.iterative_scan = relaxed_order;
            SELECT passage_id, -distance FROM (
                SELECT passage_id, {_indexed(space)} <#> %s::halfvec AS distance FROM search_vector
                WHERE space_id = %s ORDER BY distance LIMIT %s) AS closest""",
            [min(max(limit, MIN_BREADTH), MAX_BREADTH), _literal(vector), space.pk, limit],
        )
    )


def nearest_within(space: Space, vector: np.ndarray, documents: list[UUID], limit: int) -> dict[int, float]:
    """Exact, however large the space: the cost follows the documents."""
    return _closest("space_id = %s AND document_id = ANY(%s::uuid[])", [space.pk, documents], vector, limit)


def cosines(space: Space, vector: np.ndarray, passages: Collection[int]) -> dict[int, float]:
    if not passages:
        return {}
    return _closest("space_id = %s AND passage_id = ANY(%s)", [space.pk, list(passages)], vector, len(passages))


def build_graph(space: Space) -> None:
    """Imports and searches go on meanwhile. Not for use inside a transaction."""
    drop_graph(space.pk)  # an interrupted build leaves an invalid index behind
    # A parallel build would take cores from answers, and needs more shared memory than containers usually have.
    _rows("SET max_parallel_maintenance_workers = 0")
    _rows(
        f"CREATE INDEX CONCURRENTLY {GRAPH_PREFIX}{space.pk:d} ON search_vector "
        f"USING hnsw ({_indexed(space)} halfvec_ip_ops) WHERE space_id = {space.pk:d}"
    )
    _rows("RESET max_parallel_maintenance_workers; ANALYZE search_vector, search_passage")
    Space.objects.filter(pk=space.pk).update(has_graph=True)


def drop_graph(space_id: int) -> None:
    _rows(f"DROP INDEX CONCURRENTLY IF EXISTS {GRAPH_PREFIX}{space_id:d}")


def graphs() -> dict[int, bool]:
    """For each space that has an HNSW index, whether that index is valid."""
    found = _rows(
        "SELECT relname, indisvalid FROM pg_index JOIN pg_class ON oid = indexrelid "
        "WHERE indrelid = 'search_vector'::regclass AND starts_with(relname, %s)",
        [GRAPH_PREFIX],
    )
    return {int(name.removeprefix(GRAPH_PREFIX)): valid for name, valid in found}


def _indexed(space: Space) -> str:
    """Only a query that spells the column this way can use the graph; all others are exact."""
    return f"(embedding::halfvec({space.dimensions:d}))"


def _closest(condition: str, values: list[Any], vector: np.ndarray, limit: int) -> dict[int, float]:
    statement = f"SELECT passage_id, embedding <#> %s::halfvec FROM search_vector WHERE {condition} ORDER BY 2 LIMIT %s"
    return {passage: -distance for passage, distance in _rows(statement, [_literal(vector), *values, limit])}


def _literal(vector: np.ndarray) -> str:
    return "[" + ",".join([f"{value:.5f}" for value in vector.tolist()]) + "]"


def _rows(statements: str, values: list[Any] | None = None) -> list[Any]:
    """Statements sent together share a transaction, which is as long as SET LOCAL lasts. Returns the last's rows."""
    with connection.cursor() as cursor:
        cursor.execute(statements, values)
        while cursor.nextset():
            pass
        return cursor.fetchall() if cursor.description else []
