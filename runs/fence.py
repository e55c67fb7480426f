"""Whether a worker may still write for a run: the run must be running, under that worker's task.

Whatever takes a run from its worker changes the run's row, so a write that has locked the row cannot race with it.
"""

from uuid import UUID

from django.db import connection

from citedrag.dispatch import tasks
from citedrag.dispatch.models import Stopped, Task
from runs.models import Run, Status


def hold(task: Task) -> None:
    """Keep the run as it is until this transaction ends, or raise Stopped."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT FROM runs_run WHERE id = %s AND task_id = %s AND status = 'running' FOR SHARE",
            [task.subject_id, task.id],
        )
        if not cursor.rowcount:
            raise Stopped


def end_lease(task: Task, *, interrupted: bool = False) -> Run:
    """End the task as a success and lock its run for the closing change, or raise Stopped."""
    owned = Run.objects.filter(pk=task.subject_id, task=task, status=Status.RUNNING)
    if tasks.succeed(task, interrupted=interrupted) and (run := owned.select_for_update(no_key=True).first()):
        return run
    raise Stopped


def hold_workspace(workspace_id: UUID | None) -> int | None:
    """Its generation, which cannot move until this transaction ends; None if it is deleted. Imports do not wait."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT generation FROM workspaces_workspace WHERE id = %s FOR KEY SHARE", [workspace_id])
        return row[0] if (row := cursor.fetchone()) else None
