"""The pause that a service is owed between requests, shared by every process on this host."""

import contextlib
import hashlib
import math
import re
import threading
import time
from collections.abc import Iterator
from email.utils import parsedate_to_datetime

import httpx2
from django.conf import settings
from django.utils.translation import gettext_noop
from filelock import FileLock, Timeout

from sources.connectors.protocol import SourceError

WORKER_PATIENCE = 120
PAGE_PATIENCE = 5
LONGEST_PAUSE = 24 * 3600


def requested_pause(headers: httpx2.Headers) -> float:
    """Seconds asked for by Zotero's Backoff, HTTP's Retry-After or Crossref's rate headers."""
    pauses = [_seconds(headers[name]) for name in ("backoff", "retry-after") if name in headers]
    rate = f"{headers.get('x-rate-limit-limit')}/{headers.get('x-rate-limit-interval')}"
    if match := re.fullmatch(r"([1-9]\d{0,8})/(\d{1,6})s", rate):
        pauses.append(int(match[2]) / int(match[1]))
    return min(max([0, *pauses]), LONGEST_PAUSE)


def _seconds(value: str) -> float:
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0


class Pace:
    """`account` is whatever the service counts requests by. A `serial` service gets one request at a time."""

    def __init__(self, service: str, account: str, serial: bool, stop: threading.Event) -> None:
        folder = settings.CACHE_DIR / "pace"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._service = service
        self._stop = stop
        self._stamp = folder / hashlib.sha256(account.encode()).hexdigest()[:32]
        self._patience = PAGE_PATIENCE if settings.PROCESS_ROLE == "web" else WORKER_PATIENCE
        self._lock = FileLock(f"{self._stamp}.lock", self._patience) if serial else contextlib.nullcontext()

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        try:
            with self._lock:
                if (wait := self._remaining()) > self._patience or self._stop.wait(wait):
                    raise self.refusal()
                yield
        except Timeout:
            raise self.refusal() from None

    def postpone(self, seconds: float) -> None:
        if seconds > self._remaining():
            self._stamp.write_text(str(time.time() + seconds))

    def refusal(self) -> SourceError:
        message = gettext_noop("%(service)s asks for fewer requests. Try again in %(minutes)s min.")
        minutes = max(1, math.ceil(self._remaining() / 60))
        return SourceError("rate_limited", message, transient=True, service=self._service, minutes=minutes)

    def _remaining(self) -> float:
        try:
            return max(0, float(self._stamp.read_text() or 0) - time.time())
        except FileNotFoundError:
            return 0
