"""Using PostgreSQL from many threads of one worker, and across a restart of the server."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import psycopg
from django.db import InterfaceError, InternalError, OperationalError, connection

logger = logging.getLogger(__name__)
T = TypeVar("T")

# InternalError is what a thawed worker gets when the server has ended its idle transaction.
OUTAGE = (OperationalError, InterfaceError, InternalError, psycopg.OperationalError)
PATIENCE_SECONDS = 30


def notify(channel: str, payload: object = "") -> None:
    """Delivered when the surrounding transaction commits."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_notify(%s, %s)", [channel, str(payload)])


def direct_parameters() -> dict[str, Any]:
    """Arguments for a psycopg connection outside Django and its pool, as a listener needs."""
    # A listener sends nothing, so only TCP probes can tell it that a distant server is gone.
    parameters = {"keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}
    parameters |= connection.get_connection_params()
    return {name: value for name, value in parameters.items() if name not in ("context", "cursor_factory")}


def use_pool(size: int, **session_settings: str) -> None:
    """Make this process's threads share `size` connections. Call it after the last fork, before any query."""
    options = connection.settings_dict["OPTIONS"]
    options["pool"] = {"min_size": 1, "max_size": size, "timeout": 10, "max_idle": 120, "reconnect_timeout": 3}
    flags = [f"-c {name}={value}" for name, value in session_settings.items()]
    options["options"] = " ".join([options.get("options", ""), *flags]).strip()
    connection.settings_dict["CONN_MAX_AGE"] = 0


@contextmanager
def borrowed() -> Iterator[None]:
    """Give back on leaving any connection that the block opened, so that a waiting thread holds none."""
    had_one = connection.connection is not None
    try:
        yield
    except OUTAGE:
        if not connection.in_atomic_block:
            connection.close()
            if pool := getattr(connection, "pool", None):
                pool.check()  # otherwise the pool finds its dead connections one by one, sleeping after each
        raise
    finally:
        if not had_one:
            connection.close()


def patiently(work: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    """Call `work` on a borrowed connection, again and again while the database is away. It must be safe to repeat."""
    deadline, warned = time.monotonic() + PATIENCE_SECONDS, False
    while True:
        try:
            with borrowed():
                return work(*args, **kwargs)
        except OUTAGE as error:
            if connection.in_atomic_block or time.monotonic() > deadline:
                raise
            if not warned:
                logger.warning("The database did not answer; trying again: %s", error)
                warned = True
            time.sleep(0.5)
