"""Runs daphne on the supervisor's socket."""

import asyncio
import gc
import os
import resource
import signal
import socket
import tempfile
import threading
import time
from typing import Any

# Installs Twisted's asyncio reactor, so it comes before anything else that imports Twisted.
from daphne.server import Server, twisted_loop  # isort: skip

from daphne.http_protocol import HTTPFactory
from django.conf import settings
from django.db import connection
from django.urls import get_resolver
from django.utils.module_loading import import_string
from twisted.internet import reactor as _reactor

from citedrag.server.lifeline import Lifeline
from citedrag.server.web.request import LimitedRequest
from sources.search import query

SECONDS_TO_FINISH_REQUESTS = 10
SECONDS_BETWEEN_POOL_CHECKS = 2
OPEN_FILES = 10240  # each stream is one; macOS starts at 256 and many Linux systems at 1,024

reactor: Any = _reactor


class LimitedFactory(HTTPFactory):
    def buildProtocol(self, addr: Any) -> Any:
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = LimitedRequest
        return protocol


class SupervisedServer(Server):
    def __init__(self, listener: socket.socket, lifeline: Lifeline) -> None:
        application = import_string(settings.ASGI_APPLICATION)
        # daphne insists on an endpoint, but can adopt only an IPv4 socket and only with its own request class.
        super().__init__(
            application, ["adopted"], signal_handlers=False, request_buffer_size=2**16, ready_callable=self._listen
        )
        self.endpoints: list[str] = []
        self.listener = listener
        self.lifeline = lifeline

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        return super().create_application(protocol, scope | protocol.extra_scope())

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        await super().handle_reply(protocol, message)
        if message.get("more_body"):
            await protocol.writable.wait()  # daphne would queue a whole download in memory for a slow client

    def _listen(self) -> None:
        self.listener.setblocking(False)
        self.port = reactor.adoptStreamPort(self.listener.fileno(), self.listener.family, LimitedFactory(self))
        twisted_loop.add_signal_handler(signal.SIGTERM, self._begin_stopping)
        twisted_loop.call_soon(self._pulse)

    def _pulse(self) -> None:
        self.lifeline.pulse()  # from the event loop, so that a blocked loop falls silent
        twisted_loop.call_later(1, self._pulse)

    def _begin_stopping(self) -> None:
        self.port.stopListening()
        self.listener.close()
        self._stopping = asyncio.ensure_future(self._finish_requests())

    async def _finish_requests(self) -> None:
        """Streams are not waited for: their clients reconnect and are sent what they missed."""
        deadline = time.monotonic() + SECONDS_TO_FINISH_REQUESTS
        while time.monotonic() < deadline and any(map(self._is_unfinished, self.connections)):
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.05)  # for the last replies to leave
        os._exit(0)  # nothing is left to save, and request threads that hang must not hold up the stop

    def _is_unfinished(self, request: Any) -> bool:
        return "disconnected" not in self.connections[request] and not request.is_event_stream()


def _keep_pool_sound() -> None:
    """After a restart of the database, a request would find the dead connections one by one, sleeping after each."""
    pool = connection.pool  # type: ignore[attr-defined]
    pool.open()
    while True:
        time.sleep(SECONDS_BETWEEN_POOL_CHECKS)
        pool.check()


def run(listener_descriptor: int, lifeline: Lifeline) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
    tempfile.tempdir = str(settings.FILE_UPLOAD_TEMP_DIR)  # where Django keeps large bodies
    listener = socket.socket(fileno=listener_descriptor)
    listener.set_inheritable(False)
    server = SupervisedServer(listener, lifeline)
    get_resolver().url_patterns  # noqa: B018 - imports every view now, and not during the first request
    for chore in (_keep_pool_sound, query.warm):
        threading.Thread(target=chore, daemon=True).start()
    gc.freeze()
    gc.enable()
    server.run()
