"""LangGraph's PostgreSQL checkpointer on Django's connections, and a fenced one for workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from django.db import connection, transaction
from langgraph.checkpoint.postgres import PostgresSaver
from psycopg.rows import dict_row

from citedrag.dispatch.database import patiently
from citedrag.dispatch.models import Task
from runs import fence


def thread_config(run_id: object) -> Any:
    return {"configurable": {"thread_id": str(run_id)}}


class Saver(PostgresSaver):
    def __init__(self) -> None:
        super().__init__(None)  # type: ignore[arg-type]

    # All of PostgresSaver's queries pass through this private method; a test checks that for the pinned version.
    @contextmanager
    def _cursor(self, *, pipeline: bool = False) -> Iterator[Any]:
        connection.ensure_connection()
        with connection.wrap_database_errors, psycopg.Cursor(connection.connection, row_factory=dict_row) as cursor:
            cursor.format = psycopg.pq.Format.BINARY
            yield cursor


class FencedSaver(Saver):
    """Writes only while its task still owns the run. The plain saver would let a stale worker replace the state."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        self.task = task

    def get_tuple(self, config: Any) -> Any:
        return patiently(super().get_tuple, config)

    def put(self, *args: Any, **kwargs: Any) -> Any:
        return patiently(self._fenced, super().put, *args, **kwargs)

    def put_writes(self, *args: Any, **kwargs: Any) -> None:
        patiently(self._fenced, super().put_writes, *args, **kwargs)

    def _fenced(self, write: Any, *args: Any, **kwargs: Any) -> Any:
        with transaction.atomic():
            written = write(*args, **kwargs)
            fence.hold(self.task)  # last, so that the run's row is locked for as short a time as possible
        self.task.note_progress()
        return written
