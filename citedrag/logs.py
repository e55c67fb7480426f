"""Request, run and task ids that follow the work into every log line."""

import json
import logging
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

ID_NAMES = ("request_id", "run_id", "task_id")
_SECRET_PATH = re.compile(r"/(setup|invitation|reset)/\S+")

_ids: ContextVar[dict[str, str] | None] = ContextVar("log_ids", default=None)
logger = logging.getLogger("citedrag.request")


def new_request_id() -> str:
    return uuid.uuid4().hex


def current(name: str) -> str:
    return (_ids.get() or {}).get(name, "")


@contextmanager
def log_context(**ids: object) -> Iterator[None]:
    token = _ids.set({**(_ids.get() or {}), **{name: str(value) for name, value in ids.items() if value}})
    try:
        yield
    finally:
        _ids.reset(token)


class ContextFilter(logging.Filter):
    """Gives each record `request_id`, `run_id`, `task_id`, and `ids` (those that are set, for a text format)."""

    def filter(self, record: logging.LogRecord) -> bool:
        ids = {name: current(name) for name in ID_NAMES}
        # Django logs 4xx and 5xx responses after the middleware has left its context.
        ids["request_id"] = ids["request_id"] or getattr(getattr(record, "request", None), "request_id", "")
        if record.name.startswith("django."):  # it logs the path of a refused request, which may be a live link
            record.msg, record.args = _SECRET_PATH.sub(r"/\1/[hidden]", record.getMessage()), None
        record.__dict__.update(ids, ids="".join(f" {name}={value}" for name, value in ids.items() if value))
        return True


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name in ID_NAMES if (value := getattr(record, name, ""))},
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, ensure_ascii=False)


class RequestIdMiddleware(MiddlewareMixin):
    def __call__(self, request: HttpRequest) -> Any:
        request.request_id = new_request_id()  # type: ignore[attr-defined]
        if self.async_mode:
            return self._call_async(request)
        with log_context(request_id=request.request_id):  # type: ignore[attr-defined]
            return self._finish(request, self.get_response(request))

    async def _call_async(self, request: Any) -> HttpResponse:
        with log_context(request_id=request.request_id):
            return self._finish(request, await self.get_response(request))  # type: ignore[misc]

    def _finish(self, request: HttpRequest, response: Any) -> HttpResponse:
        response["X-Request-ID"] = current("request_id")
        # The route, not the path: paths can hold one-time tokens.
        route = request.resolver_match.route if request.resolver_match else "(no route)"
        level = logging.DEBUG if request.method in ("GET", "HEAD") else logging.INFO
        logger.log(level, "%s /%s %s", request.method, route, response.status_code)
        return response
