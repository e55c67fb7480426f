"""Task records, the queue and leases, shared by runs and imports."""

from typing import TYPE_CHECKING, Any

from citedrag.dispatch.registry import register

if TYPE_CHECKING:
    from citedrag.dispatch.models import Task

__all__ = ["enqueue", "register"]


def enqueue(task_type: str, subject_id: object, **options: Any) -> "Task":
    """See `tasks.enqueue`, which cannot be imported until Django has loaded this package."""
    from citedrag.dispatch import tasks

    return tasks.enqueue(task_type, subject_id, **options)
