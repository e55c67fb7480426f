"""Migrates the database, once however many hosts start together, and refuses data that this release cannot use."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils.crypto import salted_hmac

from citedrag import home
from citedrag.errors import Refusal
from citedrag.server.models import Installation

OLDEST_POSTGRESQL = 15
OLDEST_PGVECTOR = "0.8"
COPIES_KEPT = 3

logger = logging.getLogger(__name__)


def release() -> str:
    return version("citedrag")


def _numbers(release: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", release)[:3]]


def _recorded_release() -> str:
    marker = settings.HOME / "release"
    return marker.read_text(errors="replace").strip() if marker.exists() else ""


def check_data_folder() -> None:
    """Runs before the database starts, so that a refused folder stays as it is."""
    if _numbers(recorded := _recorded_release()) > _numbers(release()):
        raise Refusal(
            "newer_data",
            f"The data folder {settings.HOME} was last used by citedrag {recorded} and this is {release()}; "
            f"install {recorded} or later, or restore a backup into a new CITEDRAG_HOME.",
        )


def check_known(applied: Iterable[tuple[str, str]], loader: MigrationLoader, what: str) -> None:
    known = {*loader.disk_migrations, *(old for each in loader.disk_migrations.values() for old in each.replaces)}
    if unknown := sorted(key for key in applied if key not in known and key[0] in loader.migrated_apps):
        raise Refusal(
            "newer_data",
            f"{what} comes from a newer citedrag than {release()} (it has the migration {'.'.join(unknown[-1])}); "
            "install that release or a later one.",
        )


def bring_up_to_date() -> None:
    if pending_migrations():
        with exclusively():
            if pending_migrations():
                _migrate()
    if _recorded_release() != release():
        home.write_private(settings.HOME / "release", release())
    _check_secret_key()


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    check_known(executor.loader.applied_migrations, executor.loader, "The database")
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def exclusively() -> Iterator[None]:
    # Polled, because CREATE INDEX CONCURRENTLY in a migration would deadlock with a statement that waits for the lock.
    while not _value("SELECT pg_try_advisory_lock(hashtext('citedrag.migrate'))"):
        time.sleep(0.2)
    try:
        yield
    finally:
        connection.close()  # which lets go of the lock, in whatever state the connection is


def prepare_server() -> None:
    if connection.pg_version < OLDEST_POSTGRESQL * 10000:  # type: ignore[attr-defined]
        raise Refusal("old_postgres", f"DATABASE_URL must name PostgreSQL {OLDEST_POSTGRESQL} or later.")
    if (encoding := _value("SHOW server_encoding")) != "UTF8":
        raise Refusal("database_encoding", f"The database is encoded in {encoding}; create it with ENCODING 'UTF8'.")
    try:
        with connection.cursor() as cursor:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except DatabaseError as error:
        raise Refusal(
            "no_pgvector",
            f"Cannot enable pgvector ({str(error).splitlines()[0]}); install it on the database server "
            "and run CREATE EXTENSION vector in this database as a superuser.",
        ) from error
    found = str(_value("SELECT extversion FROM pg_extension WHERE extname = 'vector'"))
    if _numbers(found) < _numbers(OLDEST_PGVECTOR):
        raise Refusal(
            "old_pgvector",
            f"The database has pgvector {found}; install {OLDEST_PGVECTOR} or later, then ALTER EXTENSION vector UPDATE.",
        )


def key_fingerprint() -> str:
    return salted_hmac("citedrag.installation", "", algorithm="sha256").hexdigest()


def adopt_secret_key() -> None:
    Installation.objects.update_or_create(pk=1, defaults={"key_fingerprint": key_fingerprint()})


def _check_secret_key() -> None:
    installation, _ = Installation.objects.get_or_create(pk=1, defaults={"key_fingerprint": key_fingerprint()})
    if installation.key_fingerprint != key_fingerprint():
        raise Refusal(
            "wrong_secret_key",
            "This database was set up with another secret key; set CITEDRAG_SECRET_KEY to the first host's "
            f"(the file {home.SECRET_KEY_FILE} in its data folder), or, if that is lost, "
            "run `citedrag doctor --accept-key`.",
        )


def _migrate() -> None:
    prepare_server()
    if settings.EMBEDDED_DATABASE and _value("SELECT to_regclass(%s) IS NOT NULL", Installation._meta.db_table):
        _keep_a_copy()
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _keep_a_copy() -> None:
    pass


def _value(sql: str, *parameters: object) -> object:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchone()[0]
