"""Imports and their kept results."""

import uuid

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models.functions import Now
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from sources.connectors.protocol import word
from sources.models.origins import Source
from sources.models.papers import Paper


class ImportJob(models.Model):
    class Action(models.TextChoices):
        IMPORT = "import", _("Import")
        REFRESH = "refresh", _("Refresh")
        REINDEX = "reindex", _("Re-index")

    class Status(models.TextChoices):
        LISTING = "listing", _("Listing")
        RUNNING = "running", _("Importing")
        DONE = "done", _("Finished")
        CANCELLED = "cancelled", _("Cancelled")
        FAILED = "failed", _("Failed")  # the listing failed; items fail on their own

    ACTIVE = (Status.LISTING, Status.RUNNING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey(
        "workspaces.Workspace", models.CASCADE, related_name="import_jobs", verbose_name=_("workspace")
    )
    workspace_generation = models.PositiveIntegerField(_("workspace generation"))
    source = models.ForeignKey(
        Source, models.CASCADE, null=True, blank=True, related_name="jobs", verbose_name=_("source")
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("user")
    )
    action = models.CharField(_("action"), max_length=10, choices=Action, default=Action.IMPORT)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.LISTING)
    selection = models.JSONField(_("selection"), default=dict, blank=True)  # what is to be listed
    attempts = models.PositiveSmallIntegerField(_("attempts"), default=0)  # workers lost while on none of its items
    unchanged = models.PositiveIntegerField(_("unchanged"), default=0)  # items that a refresh had no need to look at
    cursor = models.TextField(_("refresh mark"), blank=True)  # becomes the source's if nothing is left to try again
    error = models.JSONField(_("error"), null=True, blank=True)
    created_at = models.DateTimeField(_("created"), db_default=Now())
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "-created_at"], name="job_newest"),
            models.Index(fields=["status"], name="job_active", condition=models.Q(finished_at=None)),
        ]
        verbose_name = _("import")
        verbose_name_plural = _("imports")

    def __str__(self) -> str:
        return f"{self.get_action_display()} {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("imports:job", args=[self.workspace.slug, self.id])

    @property
    def active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def problem(self) -> str:
        return word(self.error) if self.error else ""


class ImportItem(models.Model):
    """One item's place in the queue, and then its outcome."""

    class Status(models.TextChoices):
        PENDING = "pending", _("Waiting")
        RUNNING = "running", _("Reading")
        CREATED = "created", _("Added")
        UPDATED = "updated", _("Updated")
        SKIPPED = "skipped", _("Skipped")
        FAILED = "failed", _("Failed")

    OPEN = (Status.PENDING, Status.RUNNING)
    OUTCOMES = (Status.CREATED, Status.UPDATED, Status.SKIPPED, Status.FAILED)

    job = models.ForeignKey(ImportJob, models.CASCADE, related_name="items", db_index=False, verbose_name=_("import"))
    key = models.TextField(_("key"))
    label = models.TextField(_("label"), blank=True)
    record = models.JSONField(null=True, blank=True)  # the listed item, until it is done with
    # Uploads it still needs
    held_files = ArrayField(models.CharField(max_length=64), default=list, blank=True, verbose_name=_("held files"))
    weight = models.BigIntegerField(_("size"), default=0)  # bytes, where known: small items are taken many at a time
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.PENDING)
    # Waits behind everything else, for OCR or an online look-up
    second_pass = models.BooleanField(_("second pass"), default=False)
    # The outcome so far, while it waits for that
    first_pass = models.CharField(_("first outcome"), max_length=10, blank=True)
    claimed_by = models.CharField(_("task"), max_length=64, blank=True)  # the task at work on it
    attempts = models.PositiveSmallIntegerField(_("attempts"), default=0)  # workers lost while on it
    paper = models.ForeignKey(Paper, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("paper"))
    documents = models.PositiveSmallIntegerField(_("documents"), default=0)  # newly indexed
    errors = models.JSONField(_("errors"), default=list, blank=True)
    finished_at = models.DateTimeField(_("finished"), null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["job", "status", "second_pass", "id"], name="import_queue"),
            GinIndex(fields=["held_files"], name="import_held_files", condition=~models.Q(held_files=[])),
        ]
        verbose_name = _("import result")
        verbose_name_plural = _("import results")

    def __str__(self) -> str:
        return self.label or self.key

    @property
    def problems(self) -> list[tuple[str, str]]:
        """Each error in words, after the name of its file unless that has been said."""
        worded = [(error.get("file", ""), word(error)) for error in self.errors]
        return [("" if name == self.label or name in message else name, message) for name, message in worded]
