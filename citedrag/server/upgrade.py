"""Migrates the database, once however many hosts start together, and keeps a copy to go back to."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.utils import timezone

from citedrag.errors import Refusal
from citedrag.server import keys, releases
from citedrag.server.models import Installation

OLDEST_POSTGRESQL = 15
OLDEST_PGVECTOR = "0.8"
COPIES_KEPT = 3

logger = logging.getLogger(__name__)


def bring_up_to_date() -> None:
    if releases.pending_migrations():
        with exclusively():
            if releases.pending_migrations():
                check_nothing_is_serving("upgrade")
                prepare_server()
                if settings.EMBEDDED_DATABASE and _has_been_used():
                    _keep_a_copy()
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    releases.record()
    keys.check()


@contextmanager
def exclusively() -> Iterator[None]:
    # Polled, because CREATE INDEX CONCURRENTLY in a migration would deadlock with a statement that waits for the lock.
    while not _value("SELECT pg_try_advisory_lock(hashtext('citedrag.migrate'))"):
        time.sleep(0.2)
    try:
        yield
    finally:
        connection.close()  # which lets go of the lock, in whatever state the connection is


def check_nothing_is_serving(action: str) -> None:
    """Supervised processes put their role in the name of their connections."""
    others = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'citedrag %'"
    if _value(f"SELECT EXISTS ({others})"):
        message = f"Cannot {action} a database that citedrag is running on; stop `citedrag serve` on every host first."
        raise Refusal("in_use", message)


def prepare_server() -> None:
    if int(_value("SHOW server_version_num")) < OLDEST_POSTGRESQL * 10000:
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
    found = _value("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    if releases.numbers(found) < releases.numbers(OLDEST_PGVECTOR):
        raise Refusal(
            "old_pgvector",
            f"The database has pgvector {found}; install {OLDEST_PGVECTOR} or later "
            "and run ALTER EXTENSION vector UPDATE.",
        )


def _has_been_used() -> bool:
    """The row is written at the end of the first start that succeeds."""
    return Installation._meta.db_table in connection.introspection.table_names() and Installation.objects.exists()


def _keep_a_copy() -> None:
    from citedrag.server.backup.create import back_up_database

    folder = settings.HOME / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    step = f"{releases.recorded() or 'restored'}-before-{releases.current()}"
    copy = folder / f"{timezone.now():%Y%m%d-%H%M%S-%f}-{step}.zip"
    logger.warning("Copying the database to %s before upgrading it.", copy)
    back_up_database(copy)
    copies = sorted(folder.glob("*-before-*.zip"))
    # A migration that fails again and again must not push out the copy from before its first try.
    first_of_step = next(each for each in copies if each.name.endswith(f"-{step}.zip"))
    for old in set(copies[:-COPIES_KEPT]) - {first_of_step}:
        old.unlink()


def _value(sql: str) -> str:
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchone()[0]
