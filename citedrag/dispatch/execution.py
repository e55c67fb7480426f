"""Runs a claimed task through the handler of its type, and records how the call ended."""

import logging
import threading
from collections.abc import Callable

from django_q.exceptions import TimeoutException

from citedrag import logs
from citedrag.dispatch import registry, tasks
from citedrag.dispatch.database import OUTAGE, patiently
from citedrag.dispatch.models import Stopped, Task
from citedrag.errors import Refusal

logger = logging.getLogger(__name__)


def execute(task: Task, release: Callable[[Task], None]) -> None:
    """What django-q2 calls. An answer mostly waits on a model, so it gets a thread; an import keeps its worker."""

    def work() -> None:
        try:
            perform(task)
        finally:
            release(task)

    if task.queue == registry.ANSWERS:
        threading.Thread(target=work, name=f"task-{task.id}", daemon=True).start()
    else:
        work()


def perform(task: Task) -> None:
    with logs.log_context(request_id=task.request_id, task_id=task.id):
        logger.info("Task %s started", task)
        failure = _call_handler(task)
        try:
            if failure:
                patiently(tasks.fail, task, *failure)
            else:
                patiently(tasks.succeed, task)
        except Exception:
            logger.exception("Could not record the end of task %s; its lease will run out", task)


def _call_handler(task: Task) -> tuple[str, str] | None:
    """Returns an error code and message if the call did not end normally."""
    kind = registry.types.get(task.task_type)
    if kind is None:
        logger.error("No handler for task type %r", task.task_type)
        return "unknown_task_type", f"No handler for task type “{task.task_type}”. Run one version on every host."
    try:
        registry.load(kind.handler)(task)
    except Stopped:
        return task.stop_reason or "worker_lost", ""
    except Refusal as refusal:
        return refusal.code, refusal.message
    except TimeoutException:
        return task.stop_reason or "time_limit", ""
    except OUTAGE as error:
        logger.warning("Task %s lost the database: %s", task, error)
        return "database_lost", ""
    except Exception as error:
        logger.exception("Task %s raised an error", task)
        return "internal_error", type(error).__name__  # the message could hold anything; it is in the log
    return None
