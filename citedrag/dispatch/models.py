import threading
import uuid
from typing import Any

from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from citedrag.workspaces.models import Workspace


class Stopped(Exception):
    """Raised inside a handler that was asked to stop, or that no longer holds its lease."""


class Task(models.Model):
    """One dispatch. It says whether the call ran, and holds no result. All its times are the database's."""

    class Status(models.TextChoices):
        PENDING = "PENDING", _("Pending")
        RUNNING = "RUNNING", _("Running")
        SUCCESS = "SUCCESS", _("Succeeded")
        FAILED = "FAILED", _("Failed")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    task_type = models.CharField(_("type"), max_length=50)
    subject_id = models.CharField(_("subject"), max_length=100, db_index=True)
    # With a constraint, queueing a retry would lock the workspace after the task, and deadlock with clearing it.
    workspace = models.ForeignKey(
        Workspace, models.CASCADE, null=True, db_constraint=False, related_name="+", verbose_name=_("workspace")
    )
    queue = models.CharField(_("queue"), max_length=20)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.PENDING)
    interrupted = models.BooleanField(_("stopped for approval"), default=False)
    request_id = models.CharField(_("request id"), max_length=64, blank=True, db_index=True)
    error_code = models.CharField(_("error code"), max_length=50, blank=True)
    error = models.TextField(_("error"), blank=True)

    worker = models.CharField(_("worker"), max_length=300, blank=True)
    lease_until = models.DateTimeField(_("lease ends"), null=True)
    time_limit = models.DurationField(_("time limit"))
    stall_limit = models.DurationField(_("limit without progress"), null=True)
    progress_at = models.DateTimeField(_("last progress"), null=True)
    stop_reason = models.CharField(_("reason to stop"), max_length=50, blank=True)
    stop_asked_at = models.DateTimeField(_("asked to stop"), null=True)

    created_at = models.DateTimeField(_("accepted"), db_default=Now(), db_index=True)
    started_at = models.DateTimeField(_("started"), null=True)
    finished_at = models.DateTimeField(_("finished"), null=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["status", "queue"], condition=models.Q(status__in=["PENDING", "RUNNING"]), name="open_tasks"
            )
        ]
        verbose_name = _("task")
        verbose_name_plural = _("tasks")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.stop = threading.Event()
        self.progressed = False

    def __str__(self) -> str:
        return f"{self.task_type} {self.subject_id}"

    def note_progress(self) -> None:
        """Cheap enough to call for every token: the next heartbeat stores it."""
        self.progressed = True

    def check_stop(self) -> None:
        if self.stop.is_set():
            raise Stopped


class Worker(models.Model):
    """A worker process, for as long as it lives."""

    name = models.CharField(_("name"), max_length=300, primary_key=True)
    queue = models.CharField(_("queue"), max_length=20)
    host = models.CharField(_("host"), max_length=255)
    pid = models.PositiveIntegerField(_("process"))
    cluster_pid = models.PositiveIntegerField(_("cluster process"))
    slots = models.PositiveIntegerField(_("slots"))
    busy = models.PositiveIntegerField(_("busy"), default=0)
    started_at = models.DateTimeField(_("started"), db_default=Now())
    seen_at = models.DateTimeField(_("last seen"), db_default=Now())

    class Meta:
        ordering = ["queue", "name"]
        verbose_name = _("worker")
        verbose_name_plural = _("workers")

    def __str__(self) -> str:
        return self.name
