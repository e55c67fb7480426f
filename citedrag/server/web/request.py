"""Decides from a request's headers whether its body may be received.

daphne takes in the whole body, several times over in memory, before the application sees the request.
"""

import asyncio
import io
import tempfile
from typing import Any

from daphne.http_protocol import WebRequest
from django.conf import settings
from django.http import HttpRequest, HttpResponse, parse_cookie

from citedrag.disk import disk_full, is_disk_full
from citedrag.server.web import bodies

SECONDS_TO_LINGER = 30


class LimitedRequest(WebRequest):
    content: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._parsePOSTFormSubmission = False  # Twisted would read a whole upload into memory to parse it
        self._size = 0
        self._vetting: asyncio.Future[None] | None = None
        self._refused = False
        self._upload: Any = None
        self.writable = asyncio.Event()
        self.writable.set()

    def gotLength(self, length: int | None) -> None:
        """The length is None for a chunked body, which is judged as it grows."""
        self.content = io.BytesIO()
        if length is not None and length > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            waiting = self.requestHeaders.hasHeader(b"expect")
            self.requestHeaders.removeHeader(b"expect")  # or Twisted invites the body at once
            self._start_vetting(length, waiting)

    def handleContentChunk(self, data: bytes) -> None:
        if self._refused:
            return
        self._size += len(data)
        if self._size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE and self._vetting is None:
            self._start_vetting(self._size, waiting=False)
        if self._size > settings.MAX_UPLOAD_BYTES:
            self._refuse(bodies.refusal_response(self._head, bodies.upload_too_large))
        else:
            self._keep(data)

    def process(self) -> None:
        if self._refused or self.channel is None:
            self.transport.loseConnection()
        elif self._vetting and not self._vetting.done():
            self._vetting.add_done_callback(lambda _: self.process())
        else:
            if self.requestHeaders.hasHeader(b"transfer-encoding"):
                # Django takes an upload of no stated length for an empty one.
                self.requestHeaders.removeHeader(b"transfer-encoding")
                self.requestHeaders.setRawHeaders(b"content-length", [b"%d" % self._size])
            if self._vetting:
                self._upload, self.content = self.content, io.BytesIO()
            self.requestHeaders.removeHeader(b"upgrade")  # there are no WebSockets here
            self.registerProducer(self, streaming=True)
            super().process()

    def pauseProducing(self) -> None:
        self.writable.clear()

    def resumeProducing(self) -> None:
        self.writable.set()

    stopProducing = resumeProducing

    def finish(self) -> None:
        self.unregisterProducer()
        super().finish()

    def connectionLost(self, reason: Any) -> None:
        self.writable.set()
        super().connectionLost(reason)

    def extra_scope(self) -> dict[str, Any]:
        return {bodies.UPLOAD: self._upload} if self._upload else {}

    def is_event_stream(self) -> bool:
        return self.responseHeaders.getRawHeaders(b"content-type", [b""])[0].startswith(b"text/event-stream")

    def _keep(self, data: bytes) -> None:
        try:
            self.content.write(data)
            self.content.flush()
        except OSError as error:
            if not is_disk_full(error):
                raise
            self._refuse(bodies.refusal_response(self._head, disk_full))

    def _start_vetting(self, size: int, waiting: bool) -> None:
        self._head = self._as_django_request()
        self.transport.pauseProducing()
        self._vetting = asyncio.ensure_future(self._vet(size, waiting))

    async def _vet(self, size: int, waiting: bool) -> None:
        refusal = await asyncio.to_thread(bodies.vet, self._head, size)
        if self.channel is None or self._refused:
            return
        self.transport.resumeProducing()
        if refusal:
            self._refuse(refusal)
            return
        received, position = self.content.getvalue(), self.content.tell()
        self.content = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 - closed with the request
        self._keep(received)
        self.content.seek(position)
        if waiting and not self._refused:
            self.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    def _refuse(self, response: HttpResponse) -> None:
        self._refused = True
        self.content.close()
        self.content = io.BytesIO()
        response["Connection"] = "close"
        response["Content-Length"] = len(response.content)
        status = f"HTTP/1.1 {response.status_code} {response.reason_phrase}\r\n"
        self.transport.write(status.encode() + response.serialize())
        # Browsers read the reply only after sending the body, and closing now would reset the connection
        # and lose the reply. So what still arrives is thrown away for a while.
        asyncio.get_running_loop().call_later(SECONDS_TO_LINGER, self.transport.abortConnection)

    def _as_django_request(self) -> HttpRequest:
        request = HttpRequest()
        request.method = self.channel._command.decode("latin-1")
        request.path = request.path_info = self.channel._path.decode("latin-1").partition("?")[0]
        for name, values in self.requestHeaders.getAllRawHeaders():
            request.META["HTTP_" + name.decode("latin-1").upper().replace("-", "_")] = values[0].decode("latin-1")
        request.COOKIES = parse_cookie(request.META.get("HTTP_COOKIE", ""))
        return request
