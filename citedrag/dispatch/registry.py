"""What to call for each type of task. Apps fill this in `AppConfig.ready`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from citedrag.dispatch.models import Task

ANSWERS, IMPORTS = QUEUES = ("answers", "imports")

Handler = Callable[["Task"], object]


@dataclass(frozen=True)
class TaskType:
    handler: Handler | str
    queue: str
    time_limit: float
    stall_limit: float | None
    on_lost: Handler | str | None


types: dict[str, TaskType] = {}


def register(
    task_type: str,
    handler: Handler | str,
    *,
    queue: str,
    time_limit: float = 600,
    stall_limit: float | None = None,
    on_lost: Handler | str | None = None,
) -> None:
    """Name the functions for a task type; a dotted path is imported only by the processes that call it.

    `handler(task)` should end soon after `task.stop` is set. Limits are in seconds; `stall_limit` is the longest gap
    between calls of `task.note_progress()`. `on_lost(task)` runs in the transaction that marks a task FAILED, whatever
    the cause: `task.error_code` names it.
    """
    types[task_type] = TaskType(handler, queue, time_limit, stall_limit, on_lost)


def load(function: Handler | str) -> Handler:
    return import_string(function) if isinstance(function, str) else function
