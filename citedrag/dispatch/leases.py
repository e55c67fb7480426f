"""The tasks that one worker process holds, and the thread that renews their leases and hears of new work."""

import logging
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable
from multiprocessing.connection import wait

import psycopg
from django.db import connection, transaction
from django.db.models import Case, F, When
from django.db.models.functions import Now

from citedrag.dispatch import database, tasks
from citedrag.dispatch.broker import queue_channel
from citedrag.dispatch.models import Task, Worker

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2
IDLE_HEARTBEAT_SECONDS = 4
DRAIN_SECONDS = 5


class Leases:
    def __init__(self, queue: str, slots: int, closing: Callable[[], bool]) -> None:
        self.queue, self.slots, self.closing = queue, slots, closing
        self.name = f"{socket.gethostname()}:{os.getpid()}:{uuid.uuid4().hex[:6]}"
        self.held: dict[uuid.UUID, Task] = {}
        self.changed = threading.Event()  # there may be new work, or room for it
        self.polled_at = time.monotonic()
        self._renewed_at = 0.0
        self._hand_back_at: float | None = None
        self._identity = {"host": socket.gethostname(), "pid": os.getpid(), "cluster_pid": os.getppid()}
        threading.Thread(target=self._keep, name="leases", daemon=True).start()

    def release(self, task: Task) -> None:
        del self.held[task.id]
        self.changed.set()

    def _keep(self) -> None:
        while True:
            try:
                with psycopg.connect(**database.direct_parameters(), autocommit=True) as listener:
                    listener.execute(f"LISTEN {tasks.STOP_CHANNEL}; LISTEN {queue_channel(self.queue)}")
                    self.changed.set()
                    while True:
                        self._step(listener)
            except database.OUTAGE as error:
                logger.warning("The worker lost the database; trying again: %s", error)
            except Exception:
                logger.exception("Could not renew leases")
            if self._drain_is_over():
                os._exit(1)
            time.sleep(0.5)

    def _step(self, listener: psycopg.Connection) -> None:
        connection.ensure_connection()  # and keep it: a heartbeat must not wait for the pool
        if time.monotonic() - self._renewed_at > (HEARTBEAT_SECONDS if self.held else IDLE_HEARTBEAT_SECONDS):
            self._renew()
            self._pass_on_stops()
        if self._drain_is_over():
            self._hand_back()
        if wait([listener.fileno()], 0.5):  # psycopg's own waiting wakes ten times a second
            channels = {message.channel for message in listener.notifies(timeout=0)}
            if queue_channel(self.queue) in channels:
                self.changed.set()
            if tasks.STOP_CHANNEL in channels:
                self._pass_on_stops()

    @database.borrowed()
    def _renew(self) -> None:
        held = self.held.copy()
        moving = [task.id for task in held.values() if task.progressed]
        if held:
            with transaction.atomic():
                running = Task.objects.filter(pk__in=held, status=Task.Status.RUNNING)
                Task.objects.filter(pk__in=running.select_for_update(skip_locked=True, no_key=True)).update(
                    lease_until=Now() + tasks.LEASE,
                    progress_at=Case(When(pk__in=moving, then=Now()), default=F("progress_at")),
                )
        for task_id in moving:
            held[task_id].progressed = False
        # A worker with room that no longer looks at the queue must not seem healthy.
        if len(held) >= self.slots or time.monotonic() - self.polled_at < tasks.LEASE.total_seconds():
            row = Worker(name=self.name, queue=self.queue, slots=self.slots, busy=len(held), **self._identity)
            Worker.objects.bulk_create(
                [row], update_conflicts=True, unique_fields=["name"], update_fields=["seen_at", "busy"]
            )
        self._renewed_at = time.monotonic()

    @database.borrowed()
    def _pass_on_stops(self) -> None:
        held = self.held.copy()
        reasons = dict(Task.objects.filter(pk__in=held, status=Task.Status.RUNNING).values_list("id", "stop_reason"))
        for task in held.values():
            if reason := reasons.get(task.id, "worker_lost"):
                task.stop_reason = reason
                task.stop.set()

    def _drain_is_over(self) -> bool:
        if self._hand_back_at is None and self.closing():
            self._hand_back_at = time.monotonic() + DRAIN_SECONDS
            self.changed.set()
        return self._hand_back_at is not None and time.monotonic() > self._hand_back_at

    @database.borrowed()
    def _hand_back(self) -> None:
        for task in self.held.copy().values():
            tasks.fail(task, "shutdown")
        self.retire()
        os._exit(0)  # threads cannot be ended from outside, and theirs are now fenced off

    def retire(self) -> None:
        Worker.objects.filter(name=self.name).delete()
