"""Gives a command what it needs for as long as it runs."""

import _thread
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from django.conf import settings
from django.db import OperationalError, connection, connections

from citedrag.errors import Refusal
from citedrag.postgres.embedded import EmbeddedPostgres
from citedrag.server import releases, upgrade
from citedrag.server.supervisor import Supervisor


@contextmanager
def database(migrate: bool = True) -> Iterator[EmbeddedPostgres | None]:
    releases.check_data_folder()
    with EmbeddedPostgres(settings.HOME) if settings.EMBEDDED_DATABASE else nullcontext() as embedded:
        try:
            _connect()
            if migrate:
                upgrade.bring_up_to_date()
            yield embedded
        finally:
            connections.close_all()


def _connect() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        reason = str(error).partition("\n")[0]
        step = "run `citedrag doctor`" if settings.EMBEDDED_DATABASE else "check DATABASE_URL and that the server is up"
        raise Refusal("database_unreachable", f"Cannot reach the database ({reason}); {step}.") from error


def models() -> None:
    from citedrag import encoders

    encoders.ensure_models(settings.MODELS_DIR, lambda line: print(line, file=sys.stderr, flush=True))


@contextmanager
def workers(queues: Sequence[str], embedded: EmbeddedPostgres | None) -> Iterator[None]:
    """Relies on whoever serves these queues, and steps in whenever nobody does."""
    supervisor = Supervisor(queues, embedded, standby=True)
    failures: list[Exception] = []

    def supervise() -> None:
        try:
            supervisor.run()
        except Exception as error:
            failures.append(error)
            _thread.interrupt_main()  # or the command would wait for ever

    thread = threading.Thread(target=supervise, name="supervisor", daemon=True)
    thread.start()
    try:
        yield
    finally:
        supervisor.request_stop()
        try:
            thread.join()
        except KeyboardInterrupt:
            supervisor.request_stop()
            thread.join()
        if failures:
            raise failures[0]
