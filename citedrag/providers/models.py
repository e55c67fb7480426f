import uuid
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models, transaction
from django.utils.translation import gettext_lazy as _

from citedrag.providers.presets import PRESETS
from citedrag.workspaces.models import Workspace

STALL_SECONDS = 90


class Profile(models.Model):
    """A chat model that members may pick. Each run reads it afresh, so changes need no restart."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(_("name"), max_length=100, unique=True, help_text=_("What members see when they ask."))
    service = models.CharField(
        _("service"),
        max_length=20,
        choices=[(key, preset.label) for key, preset in PRESETS.items()],
        default="compatible",
    )
    base_url = models.CharField(
        _("base URL"), max_length=500, help_text=_("Questions and passages from the papers are sent here.")
    )
    model = models.CharField(_("model"), max_length=200, help_text=_("The model's name, as the service spells it."))
    encrypted_key = models.TextField(blank=True, editable=False)
    is_default = models.BooleanField(_("default"), default=False, help_text=_("Used when a question names no model."))
    temperature = models.FloatField(
        _("temperature"),
        null=True,
        blank=True,
        validators=[MinValueValidator(0), MaxValueValidator(2)],
        help_text=_("Leave empty for the model's own."),
    )
    context_tokens = models.PositiveIntegerField(
        _("context size"),
        default=PRESETS["compatible"].context_tokens,
        validators=[MinValueValidator(1024)],
        help_text=_("In tokens, as the server is really set up. The evidence is cut to fit."),
    )
    answer_tokens = models.PositiveIntegerField(
        _("longest answer"),
        default=PRESETS["compatible"].answer_tokens,
        validators=[MinValueValidator(16)],
        help_text=_("In tokens, reasoning included."),
    )
    stall_seconds = models.PositiveIntegerField(
        _("longest silence"),
        default=STALL_SECONDS,
        validators=[MinValueValidator(1), MaxValueValidator(600)],
        help_text=_("Seconds to wait for the model's next word before giving up."),
    )
    judges = models.BooleanField(
        _("also judges its answers"),
        default=True,
        help_text=_("One more call for each answer, asking whether each source bears out its sentence."),
    )

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["is_default"], condition=models.Q(is_default=True), name="one_default_profile"
            )
        ]
        verbose_name = _("model profile")
        verbose_name_plural = _("model profiles")

    def __str__(self) -> str:
        return self.name

    @transaction.atomic
    def save(self, **options: Any) -> None:
        if self.is_default:
            Profile.objects.filter(is_default=True).exclude(pk=self.pk).update(is_default=False)
        super().save(**options)


class RunKey(models.Model):
    """A request's own API key, on its way to the worker that claims the run."""

    run_id = models.UUIDField(primary_key=True)
    encrypted_key = models.TextField()
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.run_id)


class Usage(models.Model):
    """One call to a chat model. It outlives its run, so deleting a conversation refunds nothing."""

    workspace = models.ForeignKey(
        Workspace, models.CASCADE, related_name="model_calls", db_index=False, verbose_name=_("workspace")
    )
    run_id = models.UUIDField(db_index=True)
    model = models.TextField(_("model"))
    tokens = models.PositiveBigIntegerField(_("tokens"))
    created_at = models.DateTimeField(_("when"), auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["workspace", "created_at"], include=["tokens"], name="usage_by_month")]
        verbose_name = _("model call")
        verbose_name_plural = _("model calls")

    def __str__(self) -> str:
        return f"{self.model}: {self.tokens}"


class Budget(Workspace):
    """A workspace, as the admin's page of token budgets shows it."""

    class Meta:
        proxy = True
        verbose_name = _("token budget")
        verbose_name_plural = _("token budgets")
