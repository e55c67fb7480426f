"""A django-q2 cluster whose workers take their own tasks from the broker.

The stock cluster passes tasks through a pusher process and a pipe. That hoards tasks that other hosts could run, and a
worker killed while waiting at the pipe keeps its lock and blocks the rest for good. Here `Intake` stands in for both
pipes, so workers share no lock; django-q2 still spawns, guards, times out and replaces them.
"""

import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
import uuid
from contextlib import suppress
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import connection
from django_q.cluster import Sentinel

from citedrag.dispatch import database, health, registry, tasks, watchdog
from citedrag.dispatch.broker import Broker
from citedrag.dispatch.leases import Leases
from citedrag.dispatch.models import Worker

logger = logging.getLogger(__name__)

CONNECTIONS_PER_ANSWER_WORKER = 8
POLL_SECONDS = 5  # only in case a notification is missed


class Intake:
    """Made before the fork. `get` runs in a worker; the other methods are what django-q2 asks of a pipe or process."""

    pid = None

    def __init__(self, queue: str) -> None:
        self.queue = queue
        self._cluster_pid = os.getpid()
        self._closed = multiprocessing.RawValue("b", False)

    @cached_property
    def _leases(self) -> Leases:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if self.queue != registry.ANSWERS:
            return Leases(self.queue, 1, self.closing)
        # A worker frozen inside a transaction would otherwise keep its row locks, and its runs, for ever.
        idle_limit = f"{tasks.LEASE.seconds}s"
        database.use_pool(CONNECTIONS_PER_ANSWER_WORKER, idle_in_transaction_session_timeout=idle_limit)
        return Leases(self.queue, settings.ANSWER_SLOTS, self.closing)

    def closing(self) -> bool:
        return self._closed.value or os.getppid() != self._cluster_pid

    def get(self) -> dict[str, Any] | str:
        leases = self._leases
        while leases.held or not self.closing():
            leases.changed.clear()
            leases.polled_at = time.monotonic()
            if len(leases.held) < leases.slots and not self.closing() and (package := self._claim()):
                return package
            leases.changed.wait(POLL_SECONDS)
        with suppress(*database.OUTAGE):
            leases.retire()
        return "STOP"

    def _claim(self) -> dict[str, Any] | None:
        try:
            connection.ensure_connection()  # and keep it between polls
            claimed = database.patiently(tasks.claim_next, self.queue, self._leases.name)
        except database.OUTAGE as error:
            logger.warning("Could not read the %s queue: %s", self.queue, error)
            return None
        if claimed is None:
            return None
        task, package = claimed
        self._leases.held[task.id] = task
        timeout = int((task.time_limit + 2 * watchdog.GRACE).total_seconds())
        return package | {"args": (task, self._leases.release), "timeout": timeout}

    def close(self) -> None:
        self._closed.value = True

    def is_alive(self) -> bool:
        return not self._closed.value

    def put(self, finished: object) -> None:
        """Task records hold the outcome, so there is no result to pass on."""

    def join_thread(self) -> None:
        """Nothing is buffered."""

    def empty(self) -> bool:
        return True

    def qsize(self) -> int:
        return 0


class Cluster(Sentinel):
    def __init__(self, queue: str, workers: int) -> None:
        super().__init__(threading.Event(), threading.Event(), uuid.uuid4(), Broker(queue), start=False)
        self.pool_size = workers
        self.intake = self.task_queue = self.result_queue = Intake(queue)

    def serve(self) -> None:
        """Work until SIGTERM or SIGINT, then let tasks finish for a few seconds and hand back the rest."""
        for kind in registry.types.values():
            if kind.queue == self.intake.queue:
                registry.load(kind.handler)  # before the fork, so that workers share the memory and restart quickly
        with suppress(*database.OUTAGE), database.borrowed():
            health.cluster_ended(os.getpid())  # a restarted container has the process ids of the one before
        for number in (signal.SIGTERM, signal.SIGINT):
            # From another thread, since the signal may arrive while this one holds the event's lock.
            signal.signal(number, lambda *_: threading.Thread(target=self.stop_event.set).start())
        self.start()

    def spawn_pusher(self) -> Intake:
        return self.intake

    def spawn_monitor(self) -> Intake:
        return self.intake

    def reincarnate(self, process: Any) -> None:
        if not process.is_alive():  # no need to wait for its leases to run out
            with suppress(*database.OUTAGE), database.borrowed():
                watchdog.bury(Worker.objects.filter(host=socket.gethostname(), pid=process.pid))
        super().reincarnate(process)

    def stop(self) -> None:
        self.intake.close()
        super().stop()
