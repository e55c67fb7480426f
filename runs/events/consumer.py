"""Server-sent events for one attempt of a run. An open stream holds no thread and no database connection."""

import asyncio
import io
import json
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from asgiref.sync import sync_to_async
from channels.exceptions import StopConsumer
from channels.generic.http import AsyncHttpConsumer
from django.core.handlers.asgi import ASGIRequest
from django.utils import translation
from django.utils.translation import gettext as _

from citedrag import logs
from citedrag.dispatch import database
from citedrag.errors import Refusal
from runs.events import admission
from runs.events.hub import Subscription, hub_of

logger = logging.getLogger(__name__)

KEEP_ALIVE_SECONDS = 15
RECHECK_SECONDS = 120  # for endings that nothing announces, such as an expired sign-in

_checkers = ThreadPoolExecutor(2, "stream-access")


class EventStream(AsyncHttpConsumer):
    streaming: asyncio.Task[None] | None = None

    async def dispatch(self, message: dict[str, Any]) -> None:
        # channels would first visit a thread to tidy Django's connections, of which this holds none.
        if message["type"] == "http.disconnect":
            if self.streaming:
                self.streaming.cancel()
            raise StopConsumer
        if not message.get("more_body"):
            # In a task of its own, or the disconnect would go unheard until the stream ended.
            self.streaming = asyncio.create_task(self._respond())

    async def _respond(self) -> None:
        hub = hub_of(asyncio.get_running_loop())
        access_changes = hub.access_changes
        request_id = logs.new_request_id()
        headers = {b"X-Request-ID": request_id.encode(), b"Cache-Control": b"no-store, no-transform"}
        headers[b"X-Content-Type-Options"] = b"nosniff"
        with logs.log_context(request_id=request_id, run_id=self.scope["url_route"]["kwargs"]["run_id"]):
            try:
                subscription = await self._check(admission.admit)
            except Refusal as refusal:
                body = {"error": {"code": refusal.code, "message": refusal.message}, "request_id": request_id}
                headers[b"Content-Type"] = b"application/json"
                await self.send_response(refusal.status, json.dumps(body).encode(), headers=headers)
                return
            if subscription is None:
                await self.send_response(204, b"", headers=headers)
                return
            logger.debug("Stream of attempt %s opened after event %s", subscription.attempt, subscription.after)
            await self.send_headers(
                headers=headers | {b"Content-Type": b"text/event-stream; charset=utf-8", b"X-Accel-Buffering": b"no"}
            )
            await self.send_body(b": open\n\n", more_body=True)
            subscription.must_recheck = hub.access_changes != access_changes  # one may have come during the check
            with hub.subscribe(subscription), suppress(Refusal):
                await self._stream(subscription)
            await self.send_body(b"")

    async def _stream(self, subscription: Subscription) -> None:
        checked_at = time.monotonic()
        while subscription.frames or not subscription.ended:
            with suppress(TimeoutError):
                async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                    await subscription.wake.wait()
            subscription.wake.clear()
            while subscription.must_recheck or time.monotonic() - checked_at > RECHECK_SECONDS:
                subscription.must_recheck, checked_at = False, time.monotonic()
                await self._check(admission.readable_run)
            frames, subscription.frames = subscription.frames, []
            await self.send_body(b"".join(frames) or b": waiting\n\n", more_body=True)

    @sync_to_async(thread_sensitive=False, executor=_checkers)
    def _check(self, check: Callable[..., Any]) -> Any:
        request = ASGIRequest(self.scope, io.BytesIO())
        with translation.override(translation.get_language_from_request(request)):
            try:
                with database.borrowed():
                    return check(request, self.scope["url_route"]["kwargs"]["run_id"])
            except Refusal:
                raise
            except Exception:
                logger.exception("Could not check a stream's access")
                raise Refusal("unavailable", _("The stream cannot be opened just now. Try again."), 503) from None
