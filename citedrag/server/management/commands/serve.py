import logging
import os
import signal
import socket
from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from citedrag import environment
from citedrag.errors import Refusal
from citedrag.server import services
from citedrag.server.supervisor import ROLES, Supervisor
from citedrag.server.web import network
from citedrag.workspaces.setup import first_admin_path

logger = logging.getLogger(__name__)


class Command(BaseCommand):
    help = "Run the app: database, web server and workers."
    requires_system_checks: list[str] = []
    needs_database = False  # taken below, after the port, so that a busy port is reported before anything starts

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: this machine only)")
        parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free port")
        parser.add_argument("--role", action="append", choices=ROLES, help="run only this part; may be repeated")

    def handle(self, *args: Any, host: str, port: int, role: list[str] | None, **options: Any) -> None:
        roles = [each for each in ROLES if each in (role or ROLES)]
        with network.listen(host.strip("[]"), port) if "web" in roles else nullcontext() as listener:
            if listener:
                self._open_to_network(listener, host.strip("[]"))
            with services.database() as embedded:
                services.models()
                supervisor = Supervisor(roles, embedded, listener)
                for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                    if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:
                        signal.signal(stop, lambda *_: supervisor.request_stop())
                supervisor.run(on_ready=lambda: self._announce(roles, listener))

    def _open_to_network(self, listener: socket.socket, host: str) -> None:
        names = [*environment.words("CITEDRAG_ALLOWED_HOSTS"), *network.own_names(listener, host)]
        os.environ["CITEDRAG_ALLOWED_HOSTS"] = ",".join(names)  # for the web process
        local = network.is_loopback(listener)
        if settings.DEBUG and (settings.PUBLIC_URL or not local):
            raise Refusal("debug_on_network", "CITEDRAG_DEBUG shows internals to visitors; unset it to serve others.")
        if not settings.PUBLIC_URL.startswith("https://") and (settings.PUBLIC_URL or not local):
            logger.warning(
                "Serving other machines without HTTPS: passwords and papers cross the network unencrypted. "
                "Put an HTTPS proxy in front and set CITEDRAG_PUBLIC_URL to its address."
            )
        elif not local:
            logger.warning("This port speaks plain HTTP to the network. Let only your proxy reach it.")

    def _announce(self, roles: list[str], listener: socket.socket | None) -> None:
        if listener is None:
            self.stdout.write(f"citedrag is ready for {' and '.join(roles)}")
        else:
            self.stdout.write(f"citedrag is ready at {network.local_url(listener)}")
            if settings.PUBLIC_URL:
                self.stdout.write(f"People reach it at {settings.PUBLIC_URL}")
            if path := first_admin_path():
                link = (settings.PUBLIC_URL or network.local_url(listener)) + path
                self.stdout.write(f"Open this one-time link to create the first administrator:\n\n    {link}\n")
        self.stdout.write(f"Data is kept in {settings.HOME}. Press Ctrl-C to stop.")
        self.stdout.flush()
