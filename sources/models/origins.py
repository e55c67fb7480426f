"""Where papers came from."""

import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from sources.connectors import connector_class
from sources.connectors.protocol import Connector
from sources.models.papers import Document, Paper


class Source(models.Model):
    """One configured connector in one workspace."""

    class Schedule(models.IntegerChoices):
        MANUAL = 0, _("Only by hand")
        QUARTER_HOURLY = 15, _("Every 15 minutes")
        HOURLY = 60, _("Every hour")
        DAILY = 1440, _("Every day")
        WEEKLY = 10080, _("Every week")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey(
        "workspaces.Workspace", models.CASCADE, related_name="sources", verbose_name=_("workspace")
    )
    kind = models.CharField(_("kind"), max_length=40)
    name = models.CharField(_("name"), max_length=200)
    settings = models.JSONField(_("settings"), default=dict, blank=True)
    secrets = models.TextField(blank=True, editable=False)  # encrypted JSON
    key_owner = models.ForeignKey(
        "workspaces.User", models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("key owner")
    )
    item_types = ArrayField(models.TextField(), default=list, blank=True, verbose_name=_("item types"))  # empty: all
    # Empty: all
    attachment_kinds = ArrayField(models.TextField(), default=list, blank=True, verbose_name=_("attachment kinds"))
    include_notes = models.BooleanField(_("include notes"), default=False)
    # Collection key ("" is everything) -> its name
    followed = models.JSONField(_("followed collections"), default=dict, blank=True)
    refresh_minutes = models.PositiveIntegerField(_("refresh"), choices=Schedule, default=Schedule.MANUAL)
    cursor = models.TextField(_("refresh mark"), blank=True)  # the connector's mark of the last complete refresh
    # Its settings changed, so the next refresh looks at every item
    rescan = models.BooleanField(_("full refresh due"), default=False)
    refreshed_at = models.DateTimeField(_("refreshed"), null=True, blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("source")
        verbose_name_plural = _("sources")

    def __str__(self) -> str:
        return self.name or str(self.connector.label)

    def get_absolute_url(self) -> str:
        return reverse("imports:source", args=[self.workspace.slug, self.handle])

    @property
    def handle(self) -> str:
        """Its name in addresses. A workspace's one source of a kind has an address before it is first used."""
        return self.kind if self.connector.single else str(self.id)

    @property
    def library(self) -> str:
        return self.connector(self.settings).library

    @property
    def connector(self) -> type[Connector]:
        return connector_class(self.kind)


class SourceItem(models.Model):
    """Ties a paper to one place it came from, and keeps what that place last said of it."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="items", db_index=False, verbose_name=_("source"))
    library = models.TextField(_("library"), blank=True)
    key = models.TextField(_("key"))
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="source_items", verbose_name=_("paper"))
    version = models.TextField(_("version"), blank=True)
    metadata = models.JSONField(_("metadata"), default=dict, blank=True)
    # From Crossref or arXiv, with the day it was "checked"
    looked_up = models.JSONField(_("online record"), default=dict, blank=True)
    # Keys of its attachments and notes
    children = ArrayField(models.TextField(), default=list, blank=True, verbose_name=_("attachments and notes"))
    link = models.TextField(_("link"), blank=True)  # opens the item at its source
    errors = models.JSONField(_("errors"), default=list, blank=True)  # of the last import; see connectors.protocol.word
    removed = models.BooleanField(_("removed at source"), default=False)  # trashed or deleted at the source
    # So that a slower, older import cannot undo a newer one
    listed_at = models.DateTimeField(_("listed"), null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "library", "key"], name="one_item_per_key")]
        verbose_name = _("source item")
        verbose_name_plural = _("source items")

    def __str__(self) -> str:
        return self.key


class DocumentLink(models.Model):
    """Says that an item's attachment is this document. A document stays in search while it has a link."""

    paper = models.ForeignKey(Paper, models.CASCADE, related_name="links", verbose_name=_("paper"))
    document = models.ForeignKey(Document, models.CASCADE, related_name="links", verbose_name=_("document"))
    item = models.ForeignKey(
        SourceItem, models.CASCADE, related_name="links", db_index=False, verbose_name=_("source item")
    )
    attachment_key = models.TextField(_("attachment key"))
    fingerprint = models.TextField(_("fingerprint"), blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "attachment_key"], name="one_link_per_attachment")]
        verbose_name = _("document link")
        verbose_name_plural = _("document links")

    def __str__(self) -> str:
        return self.attachment_key


class Tombstone(models.Model):
    """One identity (DOI, file, source item) of a paper that a member removed. Only a later import by hand lifts it."""

    workspace = models.ForeignKey("workspaces.Workspace", models.CASCADE, related_name="tombstones", db_index=False)
    identity = models.TextField()
    removed_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "identity"], name="one_tombstone")]

    def __str__(self) -> str:
        return self.identity
