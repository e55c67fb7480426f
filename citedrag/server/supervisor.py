"""Keeps the database and each role running, and runs the watchdog."""

import itertools
import logging
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from django.db import DatabaseError, InterfaceError, connections

from citedrag.dispatch import health, watchdog
from citedrag.dispatch.registry import QUEUES
from citedrag.errors import Refusal
from citedrag.postgres.embedded import EmbeddedPostgres
from citedrag.server.children import Child

ROLES = ("web", *QUEUES)
SECONDS_TO_DRAIN = 20
SECONDS_BETWEEN_WORKER_CHECKS = 4
LONGEST_PAUSE = 30
FAILED_STARTS_ALLOWED = 3

logger = logging.getLogger(__name__)


class Supervisor:
    """With `standby`, a role is started only while nobody else serves its queue: that is how commands get workers."""

    def __init__(
        self,
        roles: Iterable[str],
        database: EmbeddedPostgres | None,
        listener: socket.socket | None = None,
        standby: bool = False,
    ) -> None:
        self.roles = list(roles)
        self.database = database
        self.listener = listener
        self.standby = standby
        self.children: dict[str, Child] = {}
        self.stop_requests = 0  # a plain number, because signal handlers set it
        self._failed_starts = dict.fromkeys(self.roles, 0)
        self._start_after = dict.fromkeys(self.roles, 0.0)
        self._has_run: set[str] = set()
        self._unserved: set[str] = set()
        self._finished = threading.Event()

    def request_stop(self) -> None:
        """The first request drains; a second does not wait."""
        self.stop_requests += 1

    def run(self, on_ready: Callable[[], None] = lambda: None) -> None:
        # Queries can block for as long as the database does, so they have their own thread.
        watcher = threading.Thread(target=self._watch, name="watchdog", daemon=True)
        watcher.start()
        try:
            self._await_ready(on_ready)
            while self._pause(1):
                self._tend()
        finally:
            self._drain()
            self._finished.set()
            watcher.join(5)

    def _await_ready(self, on_ready: Callable[[], None]) -> None:
        while not self.stop_requests:
            self._tend()
            for _ in range(20):
                for child in self.children.values():
                    child.take_pulse()
                if self._is_ready():
                    on_ready()
                    connections.close_all()
                    return
                if not self._pause(0.05):
                    return
                self._start_missing()

    def _is_ready(self) -> bool:
        if len(self.children) < len(self.roles) or not all(child.ready for child in self.children.values()):
            return False
        with self._tolerating_outage():
            return all(health.is_ready(child.pid) for child in self.children.values() if child.role in QUEUES)
        return False

    def _pause(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self.stop_requests and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, 0.2))
        return not self.stop_requests

    def _tend(self) -> None:
        self._revive_database()
        for child in list(self.children.values()):
            if child.ready:
                self._has_run.add(child.role)
            if fault := child.fault():
                self._replace(child, fault)
        self._start_missing()

    def _revive_database(self) -> None:
        try:
            if self.database:
                self.database.revive()
        except (Refusal, OSError) as error:
            logger.error("%s Trying again shortly.", error)
            self._pause(5)

    def _start_missing(self) -> None:
        for role in self.roles:
            wanted = not self.standby or role in self._unserved
            if wanted and role not in self.children and time.monotonic() >= self._start_after[role]:
                self.children[role] = Child(role, self.listener if role == "web" else None)

    def _replace(self, child: Child, fault: str) -> None:
        role = child.role
        self._remove(child)
        self._failed_starts[role] = 0 if child.ready else self._failed_starts[role] + 1
        if role not in self._has_run and self._failed_starts[role] >= FAILED_STARTS_ALLOWED:
            raise Refusal("start_failed", f"The {role} process cannot start: it {fault}, for the reason logged above.")
        logger.warning("The %s process %s; restarting it.", role, fault)
        self._start_after[role] = time.monotonic() + min(2 ** self._failed_starts[role] - 1, LONGEST_PAUSE)

    def _remove(self, child: Child) -> None:
        del self.children[child.role]
        child.kill()
        if child.role in QUEUES:
            with self._tolerating_outage():
                health.cluster_ended(child.pid)
            connections.close_all()  # one kept until next time might be dead by then

    def _drain(self) -> None:
        if self.listener:
            self.listener.close()  # so that a proxy turns to another node at once
        children = list(self.children.values())
        for child in children:
            child.ask_to_stop()
        deadline = time.monotonic() + SECONDS_TO_DRAIN
        while self.stop_requests < 2 and time.monotonic() < deadline:
            if all(child.process.poll() is not None for child in children):
                break
            time.sleep(0.02)
        for child in children:
            self._remove(child)
        connections.close_all()

    def _watch(self) -> None:
        for seconds in itertools.count():
            try:
                with self._tolerating_outage():
                    if self.standby:
                        self._unserved = {queue for queue, served in health.queues_served().items() if not served}
                    if seconds % SECONDS_BETWEEN_WORKER_CHECKS == 0:
                        self._check_workers()
                    watchdog.tick()
            except Exception:
                logger.exception("The watchdog failed; it will run again.")
            if self._finished.wait(1):
                connections.close_all()
                return

    def _check_workers(self) -> None:
        for child in list(self.children.values()):
            if child.ready and child.role in QUEUES:
                child.note_workers(health.is_ready(child.pid), health.is_wedged(child.pid))

    @contextmanager
    def _tolerating_outage(self) -> Iterator[None]:
        try:
            yield
        except (DatabaseError, InterfaceError) as error:
            connections.close_all()
            logger.warning("The database is not answering: %s", str(error).partition("\n")[0])
