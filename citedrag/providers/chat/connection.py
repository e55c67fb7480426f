"""Every model connection of a process lives on one event loop.

A thread blocked in a socket read cannot be interrupted, but a task can: cancelling it closes the connection at once,
whether it is connecting, waiting out a Retry-After or stalled in mid-stream.
"""

import asyncio
import json
import os
import threading
from collections.abc import AsyncIterator, Callable
from contextvars import ContextVar
from typing import Any

import httpx2

from citedrag.providers.chat.protocols import Progress, Wire, server_message, status_failure
from citedrag.providers.chat.types import ChatError

_progress: ContextVar[Progress] = ContextVar("progress")
_start = threading.Lock()
_shared: dict[int, tuple[asyncio.AbstractEventLoop, httpx2.AsyncClient]] = {}


def shared() -> tuple[asyncio.AbstractEventLoop, httpx2.AsyncClient]:
    """Kept by process id, because a forked worker does not inherit the loop's thread."""
    with _start:
        if os.getpid() not in _shared:
            loop = asyncio.new_event_loop()
            threading.Thread(target=loop.run_forever, name="chat-connections", daemon=True).start()
            http = httpx2.AsyncClient(
                follow_redirects=False,  # text goes only to the address that members were shown
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
                mounts=dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"]),  # never through a proxy
                event_hooks={"response": [_note_status]},
            )
            _shared[os.getpid()] = loop, http
        return _shared[os.getpid()]


async def converse(
    wire: Wire, system: str, user: str, options: dict[str, Any], progress: Progress, deliver: Callable[[str], None]
) -> None:
    """Deliver the reply's text as it arrives, and an empty string for each piece of reasoning."""
    _progress.set(progress)
    response = None
    try:
        async with wire.request(system, user, options) as response:
            async for event in _events(response.http_response, progress):
                if event.get("error") or event.get("object") == "error":
                    raise ChatError("model_server_error", server_message(event))
                reasoning = progress.reasoning
                if (text := wire.read(event, progress)) or progress.reasoning > reasoning:
                    deliver(text)
    except wire.sdk.APIStatusError as error:
        raise status_failure(error.status_code, error.body) from None
    except (wire.sdk.APIConnectionError, httpx2.RequestError) as error:
        if response is None:
            raise ChatError("model_unreachable", str(error.__cause__ or "")) from None
        if not progress.finished:
            raise ChatError("model_cut_short") from None
    except (ValueError, TypeError, AttributeError, LookupError):
        raise ChatError("model_bad_reply") from None


async def _note_status(response: httpx2.Response) -> None:
    """So that a Retry-After longer than the allowed silence is reported as what it is."""
    _progress.get().backing_off = None if response.is_success else status_failure(response.status_code, "")


async def _events(response: httpx2.Response, progress: Progress) -> AsyncIterator[dict[str, Any]]:
    if not response.headers.get("content-type", "").lower().startswith("text/event-stream"):
        yield json.loads(await response.aread())  # a server that cannot stream
        if not progress.finished:
            raise ChatError("model_bad_reply")
        return
    async for event in httpx2.EventSource(response):
        if event.data.strip() == "[DONE]":
            progress.finished = True
        elif event.data:
            yield json.loads(event.data)
