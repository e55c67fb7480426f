"""HTTP to outside services: paced, retried, bounded in time and size, and careful about where links lead.

No error made here quotes a URL, a header or a reply, any of which may hold a key or a signed link.
"""

import contextlib
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import httpx2
from django.conf import settings
from django.utils.translation import gettext_noop

from sources.connectors.addresses import is_public, permitted_addresses
from sources.connectors.pacing import Pace, requested_pause
from sources.connectors.protocol import SourceError
from sources.connectors.transfer import write_chunks

TIMEOUT = httpx2.Timeout(30, connect=10)
REPLY_SECONDS = 120
DOWNLOAD_SECONDS = 600
MAX_REPLY_BYTES = 128 * 2**20
MAX_REDIRECTS = 8
RETRY_PAUSES = (1, 4, 10)
_PASSING_TROUBLE = (429, 500, 502, 503, 504)
_USER_AGENT = f"citedrag/{version('citedrag')}"


def unreadable_reply(service: str) -> SourceError:
    message = gettext_noop("%(service)s sent a reply that could not be read. Check its address, or try again later.")
    return SourceError("bad_reply", message, transient=True, service=service)


def unreachable(service: str) -> SourceError:
    message = gettext_noop("%(service)s did not answer, or broke off. Check that it can be reached, then try again.")
    return SourceError("source_unreachable", message, transient=True, service=service)


def unexpected_status(service: str, status: int) -> SourceError:
    message = gettext_noop("%(service)s answered with error %(status)s. Try again later.")
    return SourceError("service_error", message, transient=True, service=service, status=status)


@contextlib.contextmanager
def reading_reply(service: str) -> Iterator[None]:
    """Turns a reply of the wrong shape, such as a proxy's login page, into an error that says so."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise unreadable_reply(service) from error


class Service:
    """One service at an address that staff set. Headers go to that origin only; any other must be public."""

    def __init__(
        self,
        name: str,
        address: str,
        stop: threading.Event,
        *,
        interval: float = 0,
        account: str = "",
        trust_own_host: bool = False,
    ) -> None:
        if not address:
            message = gettext_noop("%(service)s is switched off on this server. Ask an administrator.")
            raise SourceError("service_off", message, service=name)
        self.name = name
        self.address = address.rstrip("/")
        self._home = httpx2.URL(self.address)
        self._interval = interval
        self._trusted_host = self._home.host if trust_own_host else ""
        self._pace = Pace(name, self.address + account, serial=interval > 0, stop=stop)
        self._stop = stop
        self._pauses = RETRY_PAUSES[:1] if settings.PROCESS_ROLE == "web" else RETRY_PAUSES
        self._client = _client(trust_env=self._home.host not in ("localhost", "127.0.0.1", "::1"))

    def close(self) -> None:
        self._client.close()

    def get(
        self, link: str, params: Mapping[str, Any] | None = None, headers: Mapping[str, str] | None = None
    ) -> httpx2.Response:
        """The whole reply to a path of the service or a full link. The caller judges statuses below 500."""
        body = bytearray()
        with self._open(link, params, headers) as response:
            for chunk in self._chunks(response, REPLY_SECONDS):
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise unreadable_reply(self.name)
        spent = ("content-encoding", "content-length", "backoff", "retry-after")
        kept = [(name, value) for name, value in response.headers.raw if name.decode().lower() not in spent]
        return httpx2.Response(response.status_code, headers=kept, content=bytes(body))

    def json(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        """None if the service does not know the thing."""
        response = self.get(path, params)
        if response.status_code == 404:
            return None
        if response.status_code != 200:
            raise unexpected_status(self.name, response.status_code)
        with reading_reply(self.name):
            return response.json()

    def download(
        self, link: str, destination: Path, max_bytes: int, headers: Mapping[str, str] | None = None
    ) -> httpx2.Response:
        """Streams the body to a file, if the status is 200."""
        with self._open(link, None, headers) as response:
            if response.status_code == 200:
                declared = int(response.headers.get("content-length", 0))
                write_chunks(self._chunks(response, DOWNLOAD_SECONDS), destination, max_bytes, declared)
        return response

    def download_pdf(self, link: str, destination: Path, max_bytes: int) -> bool:
        """False if the link gives anything but a PDF, such as a sign-in page."""
        if self.download(link, destination, max_bytes).status_code != 200:
            return False
        with destination.open("rb") as file:
            return b"%PDF-" in file.read(1024)

    @contextlib.contextmanager
    def _open(
        self, link: str, params: Mapping[str, Any] | None, headers: Mapping[str, str] | None
    ) -> Iterator[httpx2.Response]:
        who, history = self.name, list[httpx2.Response]()
        try:
            url = httpx2.URL(self.address + link if link.startswith("/") else link)
            url = url.copy_merge_params(params) if params else url
            while len(history) <= MAX_REDIRECTS:
                own = (url.scheme, url.netloc) == (self._home.scheme, self._home.netloc)
                who = self.name if own else url.host
                with self._ask_service(url, headers) if own else self._ask_elsewhere(url, headers) as response:
                    if not response.has_redirect_location:
                        response.history = history
                        yield response
                        return
                history.append(response)
                url = url.join(response.headers["location"])
            raise unreadable_reply(who)
        except httpx2.HTTPError:
            raise unreachable(who) from None
        except (httpx2.InvalidURL, UnicodeError):
            raise unreadable_reply(who) from None

    def _ask_service(self, url: httpx2.URL, headers: Mapping[str, str] | None) -> contextlib.closing[httpx2.Response]:
        for pause in (*self._pauses, 0):
            with self._pace.turn():
                try:
                    response = self._client.send(self._client.build_request("GET", url, headers=headers), stream=True)
                except (httpx2.ReadError, httpx2.RemoteProtocolError):
                    self._pace.postpone(max(self._interval, pause))
                    if pause:
                        continue
                    raise
                troubled = response.status_code in _PASSING_TROUBLE
                told = "retry-after" in response.headers
                guessed = pause if troubled and not told else 0
                self._pace.postpone(max(self._interval, requested_pause(response.headers), guessed))
            if not troubled:
                return contextlib.closing(response)
            response.close()
        raise (
            self._pace.refusal() if response.status_code == 429 else unexpected_status(self.name, response.status_code)
        )

    @contextlib.contextmanager
    def _ask_elsewhere(self, url: httpx2.URL, headers: Mapping[str, str] | None) -> Iterator[httpx2.Response]:
        addresses = permitted_addresses(url, self._trusted_host)
        sent = {"Host": url.netloc.decode(), "Accept": httpx2.Headers(headers).get("accept", "*/*")}
        extensions = {"sni_hostname": url.raw_host.decode()}
        # A client of its own, so that a connection verified for one name is never reused for another.
        with _client(trust_env=is_public(addresses[0])) as client:
            for address in addresses:
                pinned = url.copy_with(host=address, userinfo=b"")
                try:
                    request = client.build_request("GET", pinned, headers=sent, extensions=extensions)
                    response = client.send(request, stream=True)
                except (httpx2.ConnectError, httpx2.ConnectTimeout):
                    continue
                with contextlib.closing(response):
                    yield response
                return
        raise httpx2.ConnectError("no address answered")

    def _chunks(self, response: httpx2.Response, seconds: float) -> Iterator[bytes]:
        """The client's timeout is per read, so a server that trickles needs a deadline as well."""
        deadline = time.monotonic() + seconds
        for chunk in response.iter_bytes():
            if time.monotonic() > deadline or self._stop.is_set():
                raise httpx2.ReadTimeout("too slow")
            yield chunk


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them takes longer than the rest of a browse page."""
    return httpx2.create_ssl_context()


def _client(trust_env: bool) -> httpx2.Client:
    headers = {"User-Agent": _USER_AGENT}
    return httpx2.Client(timeout=TIMEOUT, headers=headers, verify=_certificates(), trust_env=trust_env)
