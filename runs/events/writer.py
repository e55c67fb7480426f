"""A worker's events. One thread stores those of all its runs together, so that a token does not cost a transaction."""

import json
import logging
import threading
import time
from functools import cache
from typing import Any

from django.db import connection

from citedrag.dispatch.database import patiently
from citedrag.dispatch.models import Task
from citedrag.text import storable_json
from runs.events.log import EVENTS_CHANNEL

logger = logging.getLogger(__name__)

PAUSE_SECONDS = 0.03

# The fence of `runs.fence`, for many runs in one statement. A run that is locked just now is left for the next round.
INSERT = """
WITH incoming AS (
    SELECT * FROM jsonb_to_recordset(%(events)s::jsonb)
        AS event(run uuid, task uuid, seq int, attempt int, kind text, data jsonb)
), owned AS (
    SELECT id, task_id FROM runs_run
    WHERE id = ANY(ARRAY(SELECT run FROM incoming)) AND task_id IN (SELECT task FROM incoming) AND status = 'running'
    FOR SHARE SKIP LOCKED
), written AS (
    INSERT INTO runs_event (run_id, seq, attempt, kind, data)
    SELECT run, seq, attempt, kind, data FROM incoming JOIN owned ON task = task_id
    ON CONFLICT DO NOTHING
)
SELECT task_id::text, pg_notify(%(channel)s, id::text) FROM owned
"""


class EventWriter:
    """Numbers the events of one attempt. Any thread may call `add`, which never waits for the database."""

    def __init__(self, task: Task, attempt: int, last_seq: int) -> None:
        self.task = task
        self.has_text = False
        self._envelope = {"run": task.subject_id, "task": str(task.id), "attempt": attempt}
        self._seq = self._offered = last_seq
        self._deltas = 0
        self._pending: list[dict[str, Any]] = []
        self._lock = threading.Lock()
        self._began = time.monotonic()

    def __enter__(self) -> "EventWriter":
        _flusher().writers.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        _flusher().writers.discard(self)
        if events := self.offer():  # the last steps of a failed run are what explains it
            patiently(_insert, events)

    def add(self, kind: str, data: dict[str, Any]) -> None:
        data = storable_json(data)
        with self._lock:
            if kind in ("answer_delta", "answer_reset"):
                self.has_text = kind == "answer_delta"
            if kind == "answer_delta":
                if self._seq > self._offered and self._pending[-1]["kind"] == kind:
                    self._pending[-1]["data"]["text"] += data["text"]
                    return
                data["index"] = self._deltas
                self._deltas += 1
            self._seq += 1
            data["ms"] = round((time.monotonic() - self._began) * 1000)
            self._pending.append({**self._envelope, "seq": self._seq, "kind": kind, "data": data})
        _flusher().wake.set()

    def offer(self) -> list[dict[str, Any]]:
        """The events not yet stored. From now on they stay as they are, so storing them twice is harmless."""
        with self._lock:
            self._offered = self._seq
            return list(self._pending)

    def stored(self, up_to_seq: int) -> None:
        with self._lock:
            self._pending = [event for event in self._pending if event["seq"] > up_to_seq]

    def flush_locked(self) -> None:
        """Store the rest in the caller's transaction, which has locked the run and not yet changed its status."""
        if events := self.offer():
            _insert(events)


def _insert(events: list[dict[str, Any]]) -> set[str]:
    """Returns the tasks whose events were accepted."""
    with connection.cursor() as cursor:
        cursor.execute(INSERT, {"events": json.dumps(events, default=str), "channel": EVENTS_CHANNEL})
        return {task_id for task_id, _ in cursor.fetchall()}


class Flusher:
    def __init__(self) -> None:
        self.writers: set[EventWriter] = set()
        self.wake = threading.Event()

    def run(self) -> None:
        while self.wake.wait():
            self.wake.clear()
            try:
                self._flush()
            except Exception:
                logger.exception("Could not store events")
            time.sleep(PAUSE_SECONDS)

    def _flush(self) -> None:
        offers = {writer: events for writer in self.writers.copy() if (events := writer.offer())}
        if not offers:
            return
        accepted = patiently(_insert, [event for events in offers.values() for event in events])
        for writer, events in offers.items():
            if str(writer.task.id) in accepted:
                writer.stored(events[-1]["seq"])
            elif not writer.task.stop.is_set():
                self.wake.set()


_shared = Flusher()


@cache
def _flusher() -> Flusher:
    """Started on first use, which is after the fork. Two racing first uses start two threads, which is harmless."""
    threading.Thread(target=_shared.run, name="events", daemon=True).start()
    return _shared
