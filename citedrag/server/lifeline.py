"""A supervised process's end of the socket that ties it to the supervisor."""

import os
import signal
import socket
import threading
import time
from contextlib import suppress

from citedrag import home
from citedrag.postgres.embedded import EmbeddedPostgres


class Lifeline:
    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)
        self._leader = os.getpid()
        self._watch()
        # Every fork watches too, so no worker can outlive both the supervisor and its own parents.
        os.register_at_fork(after_in_child=self._watch)

    def pulse(self) -> None:
        with suppress(OSError):
            self._socket.send(b".", socket.MSG_DONTWAIT)

    def _watch(self) -> None:
        threading.Thread(target=self._die_with_supervisor, name="lifeline", daemon=True).start()

    def _die_with_supervisor(self) -> None:
        with suppress(OSError):
            self._socket.recv(1)  # the supervisor never writes, so this returns only when it is gone
        if os.getpid() != self._leader:
            os._exit(1)
        try:
            time.sleep(0.1)  # for the kernel to drop the supervisor's hold on the database
            EmbeddedPostgres(home.locate()).stop_if_unused()
        finally:
            os.killpg(self._leader, signal.SIGKILL)
