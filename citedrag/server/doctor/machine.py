"""Checks of this host, the database server and the workers."""

import shutil
from collections import Counter
from collections.abc import Iterator

from django.conf import settings
from django.db import connection

from citedrag import encoders
from citedrag.dispatch import health
from citedrag.errors import Refusal
from citedrag.server import keys
from citedrag.server.doctor.findings import Finding, failed, ok, warning

LOW_DISK_BYTES = 2 * 10**9
FULL_DISK_BYTES = 10**8
BUSY_SHARE_OF_CONNECTIONS = 0.8


def disk() -> Iterator[Finding]:
    folders = {folder.stat().st_dev: folder for folder in (settings.MEDIA_ROOT, settings.HOME) if folder.exists()}
    for folder in folders.values():
        free = shutil.disk_usage(folder).free
        message = f"{free / 1e9:.1f} GB free under {folder}."
        mend = f"Free some space. {settings.CACHE_DIR} and {settings.HOME / 'backups'} can be deleted."
        if free < FULL_DISK_BYTES:
            yield failed(message, mend)
        else:
            yield warning(message, mend) if free < LOW_DISK_BYTES else ok(message)


def models() -> Iterator[Finding]:
    from sources.search import query

    english = (encoders.ENGLISH_EMBEDDER, encoders.ENGLISH_RERANKER, encoders.ENGLISH_ENTAILMENT)
    if missing := [name for name in english if not encoders.is_ready(settings.MODELS_DIR, name)]:
        yield failed(f"{' and '.join(missing)}: not in {settings.MODELS_DIR}.", "Run `citedrag fetch_models`.")
        return
    try:
        query.warm()
    except Exception as error:  # ONNX Runtime and tokenizers raise bare exceptions
        yield failed(f"A model does not load: {error}", f"Delete {settings.MODELS_DIR}; run `citedrag fetch_models`.")
    else:
        yield ok(f"The search models load from {settings.MODELS_DIR}.")


def database() -> Iterator[Finding]:
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT current_setting('server_version'),
                      (SELECT extversion FROM pg_extension WHERE extname = 'vector'),
                      pg_size_pretty(pg_database_size(current_database())),
                      (SELECT sum(numbackends) FROM pg_stat_database),
                      current_setting('max_connections')::int"""
        )
        version, pgvector, size, used, allowed = cursor.fetchone()
    kind = "Embedded" if settings.EMBEDDED_DATABASE else "External"
    yield ok(f"{kind} PostgreSQL {version} with pgvector {pgvector}, {size}.")
    if used > allowed * BUSY_SHARE_OF_CONNECTIONS:
        yield warning(f"{used} of {allowed} connections are in use.", "Raise max_connections, or run fewer workers.")
    try:
        keys.check()
    except Refusal as refusal:
        yield failed(refusal.message)


def workers() -> Iterator[Finding]:
    alive = Counter(health.live_workers().values_list("queue", flat=True))
    for queue, waiting in health.queue_depths().items():
        if alive[queue]:
            yield ok(f"{queue}: {alive[queue]} workers, {waiting} tasks waiting.")
        else:
            mend = f"Start `citedrag serve`, or on a worker host `citedrag serve --role {queue}`."
            message = f"{queue}: no worker is running, {waiting} tasks waiting."
            yield failed(message, mend) if waiting else warning(message, mend)
