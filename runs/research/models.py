from django.db import models
from django.utils.translation import gettext_lazy as _

from citedrag.workspaces.models import User
from runs.models import Run


class Extension(models.Model):
    """Says that a run adds papers or columns to an earlier table. Each run still commits a whole table."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="extension")
    base = models.ForeignKey(Run, models.CASCADE, related_name="extensions")
    root = models.ForeignKey(Run, models.CASCADE, related_name="+")  # the first table of the line
    new_columns = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"{self.run_id} extends {self.base_id}"


class Correction(models.Model):
    """A member's value for a cell. It hangs on the first table, so it holds in every extension."""

    root = models.ForeignKey(
        Run, models.CASCADE, related_name="corrections", db_index=False, verbose_name=_("Evidence table")
    )
    paper_id = models.UUIDField(_("paper"))  # a row outlives its paper
    question = models.TextField(_("question"))
    value = models.TextField(_("correction"))
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", verbose_name=_("who"))
    updated_at = models.DateTimeField(_("when"), auto_now=True)

    class Meta:
        verbose_name = _("correction")
        verbose_name_plural = _("corrections")
        constraints = [models.UniqueConstraint(fields=["root", "paper_id", "question"], name="one_correction_per_cell")]

    def __str__(self) -> str:
        return self.value
