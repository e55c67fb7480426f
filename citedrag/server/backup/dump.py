"""The database as pg_dump's plain SQL, which any PostgreSQL from 15 on can load."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO, Any

from django.conf import settings
from django.db import connection
from psycopg.conninfo import make_conninfo

from citedrag.dispatch.database import direct_parameters
from citedrag.errors import Refusal
from citedrag.postgres import programs

# Sign-ins and one-run API keys must not outlive their moment. Workers are not there after a restore, and the
# queue's entries, signed with the old key, are made again from the task records.
TABLES_LEFT_EMPTY = ("django_session", "providers_runkey", "dispatch_worker", "django_q_ormq")
# psql's own commands, and a setting that PostgreSQL 15 and 16 do not know.
NOT_FOR_THE_SERVER = (b"\\restrict ", b"\\unrestrict ", b"SET transaction_timeout ")
COPY = re.compile(rb"COPY .* FROM stdin;\n")


def write(destination: IO[bytes]) -> None:
    parameters = {name: value for name, value in direct_parameters().items() if isinstance(value, str | int)}
    password = parameters.pop("password", "")  # through the environment, where other users cannot read it
    if connection.connection.pgconn.ssl_in_use and parameters.get("sslmode", "prefer") in ("allow", "prefer"):
        parameters["sslmode"] = "require"
    options = ["--clean", "--if-exists", "--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces"]
    options += ["--extension=plpgsql", "--no-password"]  # leaves out pgvector, which may need a superuser
    options += [f"--exclude-table-data={table}" for table in TABLES_LEFT_EMPTY]
    command = [_pg_dump(), *options, f"--dbname={make_conninfo('', **parameters)}"]
    environment = programs.environment() if settings.EMBEDDED_DATABASE else dict(os.environ)
    if password:
        environment["PGPASSWORD"] = str(password)
    with tempfile.TemporaryFile() as errors:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, env=environment) as process:
            assert process.stdout
            shutil.copyfileobj(process.stdout, destination, 2**20)
        if process.returncode:
            errors.seek(0)
            reason = " ".join(errors.read().decode(errors="replace").split())
            raise Refusal("dump_failed", f"The database could not be copied ({reason}).")


def _pg_dump() -> str:
    """Ours, unless the server is newer or speaks TLS, which ours was built without."""
    server = connection.connection.info.server_version // 10000
    if server <= int(programs.MAJOR_VERSION) and not connection.connection.pgconn.ssl_in_use:
        return programs.program("pg_dump")
    if installed := shutil.which("pg_dump"):
        return installed
    raise Refusal("no_pg_dump", f"Backing up this database needs pg_dump {server} or later on the PATH; install it.")


def load(source: Iterable[bytes]) -> None:
    """Run a dump in the caller's transaction. Not through psql, which would let an archive run shell commands."""
    lines = iter(source)
    statements: list[bytes] = []
    with connection.wrap_database_errors, connection.connection.cursor() as cursor:
        for line in lines:
            if COPY.fullmatch(line):
                cursor.execute(b"".join(statements))
                statements.clear()
                _copy(cursor, line, lines)
            elif not line.startswith(NOT_FOR_THE_SERVER):
                statements.append(line)
        cursor.execute(b"".join(statements))
        cursor.execute("RESET ALL")


def _copy(cursor: Any, statement: bytes, lines: Iterator[bytes]) -> None:
    with cursor.copy(statement) as copy:
        for row in lines:
            if row == b"\\.\n":
                return
            copy.write(row)
