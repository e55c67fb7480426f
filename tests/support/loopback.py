"""A small HTTP server on a free loopback port: the base of the stand-ins for bibliographic services."""

import json
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    target: str
    headers: Message
    arrived: float = field(default_factory=time.monotonic)

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


@dataclass
class Reply:
    """A body that is not bytes is sent piece by piece, with no declared length."""

    status: int = 200
    body: bytes | Iterable[bytes] = b""
    headers: dict = field(default_factory=dict)


def json_reply(value, headers=None):
    return Reply(200, json.dumps(value).encode(), {"Content-Type": "application/json", **(headers or {})})


def text_reply(status, text="", headers=None):
    return Reply(status, text.encode(), {"Content-Type": "text/plain", **(headers or {})})


class Loopback:
    """Serves `routes` (path to Reply) inside a `with` block, and keeps the `requests` that it got."""

    def __init__(self):
        self.routes = {}
        self.requests = []
        self.seconds_spent = 0
        self._faults = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, reply, *, matching="", times=1):
        """Give `reply` to the next requests whose path and query contain `matching`."""
        self._faults += [(matching, reply)] * times

    def recover(self):
        self._faults.clear()

    def answer(self, request):
        return self.routes.get(request.path) or text_reply(404, "Not found")

    def serve(self, request):
        self.requests.append(request)
        for index, (matching, reply) in enumerate(self._faults):
            if matching in request.target:
                del self._faults[index]
                return reply
        return self.answer(request)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        reply = self.server.owner.serve(request := Request(self.path, self.headers))
        self.server.owner.seconds_spent += time.monotonic() - request.arrived
        whole = isinstance(reply.body, bytes)
        self.send_response(reply.status)
        for name, value in (({"Content-Length": len(reply.body)} if whole else {}) | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        try:
            for piece in [reply.body] if whole else reply.body:
                self.wfile.write(piece)
        except ConnectionError:
            pass  # the client refused the rest

    def log_message(self, *_):
        pass
