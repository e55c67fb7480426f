import uuid

from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Now
from django.urls import reverse
from django.utils.translation import gettext_lazy as _


class Role(models.IntegerChoices):
    """Each role may do all that the ones below it may."""

    VIEWER = 1, _("Viewer")
    EDITOR = 2, _("Editor")
    OWNER = 3, _("Owner")


class User(AbstractUser):
    class Theme(models.TextChoices):
        SYSTEM = "", _("Follow the system")
        LIGHT = "light", _("Light")
        DARK = "dark", _("Dark")

    language = models.CharField(_("language"), max_length=10, blank=True, choices=settings.LANGUAGES)
    theme = models.CharField(_("theme"), max_length=5, blank=True, choices=Theme)
    is_service = models.BooleanField(
        _("service member"), default=False, help_text=_("Acts for commands and scripts, and cannot sign in.")
    )

    def __str__(self) -> str:
        return self.get_full_name() or self.username

    # There is one kind of administrator, so that marking someone as staff is enough.
    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_active and self.is_staff

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_active and self.is_staff


class Workspace(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    slug = models.SlugField(_("short name"), unique=True)
    name = models.CharField(_("name"), max_length=100)
    # Moves on when the workspace is cleared, so that work begun before then cannot commit.
    generation = models.PositiveIntegerField(_("workspace generation"), default=1, editable=False)
    index_revision = models.PositiveBigIntegerField(default=0, editable=False)
    enrich_metadata = models.BooleanField(
        _("fill in metadata online"),
        default=False,
        help_text=_("Sends the DOI or arXiv id of each new paper to Crossref or arXiv."),
    )
    monthly_token_budget = models.PositiveBigIntegerField(
        _("monthly token budget"), null=True, blank=True, help_text=_("Leave empty for no limit.")
    )
    members: models.ManyToManyField = models.ManyToManyField(User, through="Membership", related_name="workspaces")
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["name"]
        verbose_name = _("workspace")
        verbose_name_plural = _("workspaces")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("runs:ask", args=[self.slug])


class Membership(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships", verbose_name=_("user"))
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="memberships", verbose_name=_("workspace"))
    role = models.PositiveSmallIntegerField(_("role"), choices=Role, default=Role.VIEWER)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "workspace"], name="one_membership")]
        verbose_name = _("membership")
        verbose_name_plural = _("memberships")

    def __str__(self) -> str:
        return f"{self.user} · {self.workspace}"


class Token(models.Model):
    """An API token. It hangs on a membership, so it ends with it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    membership = models.ForeignKey(Membership, models.CASCADE, related_name="tokens", verbose_name=_("membership"))
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    scope = models.PositiveSmallIntegerField(
        _("scope"), choices=[(Role.VIEWER, _("Read and ask")), (Role.EDITOR, _("Also change the library"))]
    )
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("API token")
        verbose_name_plural = _("API tokens")

    def __str__(self) -> str:
        return self.name

    @property
    def user(self) -> User:
        return self.membership.user

    @property
    def workspace(self) -> Workspace:
        return self.membership.workspace

    @property
    def role(self) -> Role:
        return Role(min(self.scope, self.membership.role))


class Invitation(models.Model):
    """A link that lets one person join. Only its digest is stored."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    # It hangs on its sender's membership: someone who was removed cannot come back by a link that they made.
    sender = models.ForeignKey(Membership, models.CASCADE, related_name="invitations")
    role = models.PositiveSmallIntegerField(_("role"), choices=Role, default=Role.VIEWER)
    email = models.EmailField(_("email address"), blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["-expires_at"]

    def __str__(self) -> str:
        return self.email or str(self.id)


class Attempt(models.Model):
    """A recent try at signing in or at asking for a reset link. Kept here so that all web hosts count together."""

    key = models.CharField(max_length=64, db_index=True)
    made_at = models.DateTimeField(db_default=Now(), db_index=True)

    def __str__(self) -> str:
        return self.key


class AuditEntry(models.Model):
    """Who changed what. Names are copied, so that an entry outlives its actor and workspace."""

    actor = models.CharField(_("who"), max_length=150)
    action = models.CharField(_("action"), max_length=60, db_index=True)
    workspace = models.CharField(_("workspace"), max_length=50, blank=True, db_index=True)
    detail = models.JSONField(_("detail"), default=dict)
    created_at = models.DateTimeField(_("when"), auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"
