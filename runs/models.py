import uuid

from django.db import models
from django.db.models.functions import Now
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from citedrag.dispatch.models import Task
from citedrag.workspaces.models import User, Workspace
from runs import problems
from sources.models import Document, Paper


class Status(models.TextChoices):
    QUEUED = "queued", _("Queued")
    RUNNING = "running", _("Running")
    AWAITING_APPROVAL = "awaiting_approval", _("Awaiting approval")
    INTERRUPTED = "interrupted", _("Interrupted")
    COMPLETED = "completed", _("Completed")
    CANCELLED = "cancelled", _("Cancelled")
    FAILED = "failed", _("Failed")


ACTIVE = (Status.QUEUED, Status.RUNNING)
PAUSED = (Status.AWAITING_APPROVAL, Status.INTERRUPTED)
LIVE = ACTIVE + PAUSED


class Mode(models.TextChoices):
    ASK = "ask", _("Answer")
    RESEARCH = "research", _("Report")
    TABLE = "table", _("Evidence table")


class Session(models.Model):
    """A conversation. Only its author sees it until it is shared."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="sessions", verbose_name=_("workspace"))
    author = models.ForeignKey(User, models.CASCADE, related_name="sessions", verbose_name=_("author"))
    title = models.CharField(_("title"), max_length=200)
    shared = models.BooleanField(_("shared with the workspace"), default=False)
    created_at = models.DateTimeField(_("created"), db_default=Now())
    updated_at = models.DateTimeField(_("last question"), db_default=Now())

    class Meta:
        ordering = ["-updated_at"]
        indexes = [models.Index(fields=["workspace", "-updated_at"], name="recent_sessions")]
        verbose_name = _("conversation")
        verbose_name_plural = _("conversations")

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("runs:conversation", args=[self.workspace.slug, self.id])


class Run(models.Model):
    """One question and where it stands. Only `runs.lifecycle` changes its status. Its id is its LangGraph thread."""

    Status = Status
    Mode = Mode

    class Rating(models.IntegerChoices):
        GOOD = 1, _("Good")
        BAD = -1, _("Bad")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="runs", verbose_name=_("workspace"))
    workspace_generation = models.PositiveIntegerField(_("workspace generation"))
    session = models.ForeignKey(Session, models.CASCADE, related_name="runs", verbose_name=_("conversation"))
    author = models.ForeignKey(User, models.CASCADE, related_name="runs", verbose_name=_("author"))
    client_request_id = models.CharField(_("client request id"), max_length=200)
    fingerprint = models.CharField(max_length=64)
    request_id = models.CharField(_("request id"), max_length=64, blank=True, db_index=True)

    question = models.TextField(_("question"))
    mode = models.CharField(_("mode"), max_length=10, choices=Mode, default=Mode.ASK)
    filters = models.JSONField(_("filters"), default=dict)
    # A profile's id, "quotes", or empty for the default of the day. Not a foreign key: a deleted profile must not
    # turn into the default.
    provider_profile_id = models.CharField(_("model profile"), max_length=64, blank=True)
    provider_overrides = models.JSONField(_("model overrides"), default=dict)
    uses_request_key = models.BooleanField(_("uses the request's own key"), default=False)
    destination = models.TextField(_("text goes to"), blank=True)  # as a person last agreed

    status = models.CharField(_("status"), max_length=20, choices=Status, default=Status.QUEUED)
    attempt = models.PositiveIntegerField(_("attempt"), default=1)
    # The latest dispatch. It is the fence: only the holder of this task may write for a running run.
    task = models.ForeignKey(Task, models.SET_NULL, null=True, related_name="+", verbose_name=_("task"))
    recoveries = models.PositiveSmallIntegerField(_("automatic recoveries"), default=0)
    error_code = models.CharField(_("error code"), max_length=50, blank=True)
    error_detail = models.TextField(_("error detail"), blank=True)

    plan = models.JSONField(_("drafted plan"), null=True)  # the interrupt's value, copied for forms and lists
    interrupt_id = models.CharField(max_length=64, blank=True)
    decision = models.JSONField(_("decision"), null=True)
    decided_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", verbose_name=_("decided by"))
    decided_at = models.DateTimeField(_("decided"), null=True)

    committed = models.BooleanField(_("committed"), default=False)
    outcome = models.CharField(_("outcome"), max_length=20, blank=True)
    model = models.CharField(_("model"), max_length=200, blank=True)
    tokens = models.PositiveBigIntegerField(_("tokens"), default=0)
    rating = models.SmallIntegerField(_("rating"), choices=Rating, null=True)
    pruned = models.BooleanField(default=False)

    created_at = models.DateTimeField(_("submitted"), db_default=Now(), db_index=True)
    started_at = models.DateTimeField(_("started"), null=True)
    finished_at = models.DateTimeField(_("finished"), null=True)

    class Meta:
        ordering = ["created_at"]
        constraints = [
            models.UniqueConstraint(fields=["client_request_id", "workspace", "author"], name="submitted_once"),
            models.UniqueConstraint(fields=["session"], condition=models.Q(status__in=LIVE), name="one_live_run"),
            models.CheckConstraint(
                condition=models.Q(committed=False) | models.Q(status=Status.COMPLETED), name="committed_is_final"
            ),
        ]
        indexes = [
            models.Index(fields=["workspace", "status"], condition=models.Q(status__in=LIVE), name="live_runs"),
            models.Index(fields=["finished_at"], condition=models.Q(pruned=False), name="runs_to_prune"),
        ]
        verbose_name = _("run")
        verbose_name_plural = _("runs")

    def __str__(self) -> str:
        return self.question[:80]

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def error_message(self) -> str:
        return problems.word(self.error_code, self.error_detail)

    @property
    def tasks(self) -> models.QuerySet[Task]:
        return Task.objects.filter(subject_id=str(self.id), task_type="run").order_by("created_at")


class Message(models.Model):
    """The committed answer. Its key is the run's, so there can be only one."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="message")
    text = models.TextField(_("answer"), blank=True)
    claims = models.JSONField(default=list)
    nearest = models.JSONField(default=list)
    notices = models.JSONField(default=list)
    extra = models.JSONField(default=dict)
    created_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return self.text[:80]


class Citation(models.Model):
    """A cited sentence, copied so that the answer outlives a re-index or the paper's removal."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="citations", db_index=False)
    number = models.PositiveIntegerField()
    paper = models.ForeignKey(Paper, models.SET_NULL, null=True, related_name="citations")
    document = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="citations")
    file_sha256 = models.CharField(max_length=64, blank=True)
    passage_id = models.BigIntegerField(null=True)
    sentence = models.PositiveIntegerField(null=True)  # its place in the passage
    title = models.TextField(blank=True)
    filename = models.TextField(blank=True)
    page = models.PositiveIntegerField(default=1)
    page_label = models.TextField(blank=True)
    section = models.TextField(blank=True)
    quote = models.TextField()
    boxes = models.JSONField(default=list)
    is_note = models.BooleanField(default=False)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_citation_per_number")]

    def __str__(self) -> str:
        return f"[{self.number}] {self.title}"


class Event(models.Model):
    """`seq` counts from 1 through all of a run's attempts, with no gap."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="events", db_index=False)
    seq = models.PositiveIntegerField()
    attempt = models.PositiveIntegerField()
    kind = models.CharField(max_length=20)
    data = models.JSONField(default=dict)
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        ordering = ["seq"]
        constraints = [models.UniqueConstraint(fields=["run", "seq"], name="one_event_per_number")]

    def __str__(self) -> str:
        return f"{self.seq} {self.kind}"
