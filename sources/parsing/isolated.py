"""Run readers in reused subprocesses, so that a crash, a hang or a memory bomb costs only its page or file."""

import contextlib
import gc
import logging
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from sources.parsing import formats, limits
from sources.parsing.errors import ParseError
from sources.parsing.types import Parsed, Progress

logger = logging.getLogger(__name__)
T = TypeVar("T")

MAX_CHILDREN = max(4, os.cpu_count() or 1)
_IDLE_SECONDS = 600  # after drawing a page: someone is reading, and would notice a cold start
_IDLE_SECONDS_AFTER_PARSING = 15  # parsing, and OCR above all, leaves much memory behind
_MAX_LOST_PAGES = 3
_idle: list["_Child"] = []
_slots = threading.BoundedSemaphore(MAX_CHILDREN)
os.register_at_fork(after_in_child=_idle.clear)


class _Lost(ParseError):
    """The reader failed, died or had to be killed."""


def parse(path: Path | str, filename: str = "", ocr: bool = False, progress: Progress | None = None) -> Parsed:
    """`formats.parse`, isolated. An exception raised by `progress` stops the reading."""
    lost_pages: dict[int, _Lost] = {}
    current = 0

    def follow(page: int, pages: int) -> None:
        nonlocal current
        current = page
        if progress and page:
            progress(page, pages)

    while True:
        try:
            return call(formats.parse, Path(path).absolute(), filename, ocr, skip=list(lost_pages), progress=follow)
        except _Lost as error:
            if not current or len(lost_pages) == _MAX_LOST_PAGES:
                raise
            logger.warning("Page %d of a PDF is left out: %s", current, error.code)
            lost_pages[current] = error
            current = 0
        except ParseError as error:
            # If the lost pages were all there was, their loss is the reason.
            raise next(iter(lost_pages.values()), error) from None


def call(function: Callable[..., T], *args: Any, progress: Progress | None = None, **kwargs: Any) -> T:
    """Call an importable function in a subprocess of its own. Thread-safe; its failures come back as ParseError."""
    with _slots:
        child = _take_child()
        try:
            child.connection.send((function, args, kwargs, progress is not None))
            while (reply := child.receive())[0] == "progress":
                if progress:
                    progress(*reply[1])
        except BaseException:
            child.stop()
            raise
        _idle.append(child)
    if reply[0] == "error":
        raise reply[1]
    return reply[1]


def _take_child() -> "_Child":
    with contextlib.suppress(IndexError):
        while not (child := _idle.pop()).claim():
            child.stop()
        return child
    return _Child()


class _Child:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C must not look like a crash on the file being read
            )
        self.connection = Connection(ours.detach())

    def claim(self) -> bool:
        """Whether it is still there. Asking restarts its idle clock, so it cannot leave before the work arrives."""
        try:
            self.connection.send(None)
            self.receive()
        except (OSError, _Lost):
            return False
        return True

    def receive(self) -> tuple[str, Any]:
        import psutil

        deadline = time.monotonic() + limits.MAX_STEP_SECONDS
        try:
            while not self.connection.poll(0.1):
                if psutil.Process(self.process.pid).memory_info().rss > limits.MAX_MEMORY_BYTES:
                    raise _Lost("memory", str(limits.MAX_MEMORY_BYTES // limits.MB))
                if time.monotonic() > deadline:
                    raise _Lost("timeout", str(limits.MAX_STEP_SECONDS))
            return self.connection.recv()
        except (EOFError, OSError, psutil.Error) as error:
            raise _Lost("crashed") from error

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.connection.close()


def serve(descriptor: int) -> None:
    """The subprocess: answer calls until the parent goes or has long had no work."""
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.set_threshold(200_000)  # reading makes millions of objects and hardly a cycle
    connection = Connection(descriptor)
    patience = _IDLE_SECONDS
    with contextlib.suppress(EOFError, ConnectionError):
        while connection.poll(patience):
            request = connection.recv()
            patience = _IDLE_SECONDS_AFTER_PARSING if request and request[-1] else _IDLE_SECONDS
            connection.send(_answer(connection, *request) if request else ("ready", None))


def _answer(
    connection: Connection, function: Callable[..., Any], args: tuple, kwargs: dict, reports: bool
) -> tuple[str, Any]:
    if reports:
        kwargs["progress"] = lambda *position: connection.send(("progress", position))
    try:
        return "result", function(*args, **kwargs)
    except ParseError as error:
        return "error", error
    except Exception:
        logger.exception("A reader failed")
        return "error", _Lost("crashed")


def _exit_with_parent() -> None:
    """Standard input closes when the parent ends, however it ends and whatever this process is stuck in."""
    os.read(0, 1)
    os._exit(0)
