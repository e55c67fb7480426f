"""The search index's rows.

Passages and vectors go with their parents by the database's own ON DELETE CASCADE (see the migration):
Django's cascade would load every one of them first.
"""

import uuid
from functools import cache
from typing import Any

from django.core.validators import URLValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from citedrag.encoders import MULTILINGUAL_EMBEDDER
from sources.search.language import CHINESE, ENGLISH

LANGUAGE_CHOICES = [(ENGLISH, _("English")), (CHINESE, _("Chinese"))]
PARENT: dict[str, Any] = {"on_delete": models.DO_NOTHING, "db_constraint": False, "db_index": False}


class Passage(models.Model):
    """The unit of search. Passages are written under the workspace's lock, so there ids rise in commit order."""

    workspace = models.ForeignKey(
        "workspaces.Workspace", related_name="passages", verbose_name=_("workspace"), **PARENT
    )
    document = models.ForeignKey("sources.Document", related_name="passages", verbose_name=_("document"), **PARENT)
    position = models.PositiveIntegerField(_("position"))
    section = models.TextField(_("section"), blank=True)
    kind = models.CharField(_("kind"), max_length=20, default="body")
    language = models.CharField(_("language"), max_length=2, choices=LANGUAGE_CHOICES, default=ENGLISH)
    page = models.PositiveIntegerField(_("first page"), default=1)  # the sheet on which it starts
    digest = models.UUIDField(_("fingerprint"), default=uuid.uuid4)  # of all that its vectors are made from
    text = models.TextField(_("text"))
    sentences = models.JSONField(_("sentences"), default=list)  # [{text, page, boxes: [[page, x0, y0, x1, y1]]}]

    class Meta:
        verbose_name = _("passage")
        verbose_name_plural = _("passages")
        indexes = [
            models.Index(fields=["document", "position"], name="passage_order"),
            models.Index(fields=["workspace", "language", "id"], name="passage_language"),
            models.Index(fields=["digest"], name="passage_digest"),
        ]

    def __str__(self) -> str:
        return self.text[:80]


class EmbeddingModel(models.Model):
    """An embedder that staff chose in place of the built-in ones."""

    name = models.CharField(
        _("model"),
        max_length=300,
        help_text=_("A Hugging Face repository, an absolute folder on the server, or the endpoint's name for a model."),
    )
    base_url = models.CharField(
        _("base URL"),
        max_length=500,
        blank=True,
        validators=[URLValidator(["http", "https"])],
        help_text=_("Empty for a local model. Otherwise every passage and question is sent to this address."),
    )
    encrypted_key = models.TextField(blank=True, editable=False)
    question_prefix = models.CharField(
        _("question prefix"), max_length=300, blank=True, help_text=_("Some models need one, such as “query:”.")
    )
    passage_prefix = models.CharField(_("passage prefix"), max_length=300, blank=True)
    multilingual = models.BooleanField(
        _("reads Chinese too"), default=False, help_text=_("If not, the built-in model still handles Chinese.")
    )
    baseline = models.FloatField(default=0, editable=False)  # the cosine that it gives to unrelated texts
    active = models.BooleanField(_("in use"), default=True)

    class Meta:
        verbose_name = _("embedding model")
        verbose_name_plural = _("embedding models")

    def __str__(self) -> str:
        return self.name


class Space(models.Model):
    """One model's vectors for a workspace's passages in one language. No two spaces' vectors are compared."""

    workspace = models.ForeignKey("workspaces.Workspace", related_name="spaces", verbose_name=_("workspace"), **PARENT)
    language = models.CharField(_("passages in"), max_length=2, choices=LANGUAGE_CHOICES)
    builtin = models.CharField(
        _("built-in model"), max_length=100, blank=True
    )  # the name of a built-in model, or else:
    chosen = models.ForeignKey(
        EmbeddingModel, models.PROTECT, null=True, blank=True, related_name="spaces", verbose_name=_("embedding model")
    )
    dimensions = models.PositiveIntegerField(_("dimensions"), default=0)
    written = models.PositiveBigIntegerField(_("vectors written"), default=0)  # vectors ever stored
    filled_to = models.PositiveBigIntegerField(
        _("filled up to passage"), default=0
    )  # every passage up to this id has its vector
    pending = models.BooleanField(_("has passages to catch up on"), default=True)
    has_been_whole = models.BooleanField(_("has been complete"), default=False)
    has_graph = models.BooleanField(_("has an HNSW index"), default=False)  # an HNSW index
    error = models.TextField(_("last error"), blank=True)

    class Meta:
        verbose_name = _("vector index")
        verbose_name_plural = _("vector indexes")
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "language", "builtin", "chosen"], nulls_distinct=False, name="one_space_per_model"
            )
        ]

    def __str__(self) -> str:
        return f"{self.model.name} ({self.get_language_display()})"

    @property
    def model(self) -> EmbeddingModel:
        return self.chosen or builtin_model(self.builtin)


@cache
def builtin_model(name: str) -> EmbeddingModel:
    """Never saved: it lets the rest of search treat every model alike."""
    return EmbeddingModel(name=name, multilingual=name == MULTILINGUAL_EMBEDDER)


class HalfVectorField(models.Field):
    def db_type(self, connection: Any) -> str:
        return "halfvec"


class Vector(models.Model):
    """Read and written by `vectors`, in SQL."""

    pk = models.CompositePrimaryKey("passage_id", "space_id")
    passage = models.ForeignKey(Passage, related_name="+", **PARENT)
    space = models.ForeignKey(Space, related_name="+", **PARENT)
    document_id = models.UUIDField()  # repeated here, so that a filtered search needs no join
    embedding = HalfVectorField()

    class Meta:
        indexes = [models.Index(fields=["space", "document_id"], name="vector_scope")]

    def __str__(self) -> str:
        return str(self.pk)


class Change(models.Model):
    """The log from which each host's keyword index catches up: these documents' passages came, went or changed."""

    # Random, so that an index made before a restore or a clearing cannot pass for a current one.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    workspace = models.ForeignKey("workspaces.Workspace", related_name="+", **PARENT)
    revision = models.PositiveBigIntegerField()
    documents = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "revision"], name="one_change_per_revision")]

    def __str__(self) -> str:
        return str(self.revision)
