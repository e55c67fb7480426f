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
    workspace = models.ForeignKey("workspaces.Workspace", models.CASCADE, related_name="sources")
    kind = models.CharField(max_length=40)
    name = models.CharField(_("name"), max_length=200)
    settings = models.JSONField(default=dict, blank=True)
    secrets = models.TextField(blank=True, editable=False)  # encrypted JSON
    key_owner = models.ForeignKey("workspaces.User", models.SET_NULL, null=True, blank=True, related_name="+")
    item_types = ArrayField(models.TextField(), default=list, blank=True)  # empty: all
    attachment_kinds = ArrayField(models.TextField(), default=list, blank=True)  # empty: all
    include_notes = models.BooleanField(default=False)
    followed = models.JSONField(default=dict, blank=True)  # collection key ("" is everything) -> its name
    refresh_minutes = models.PositiveIntegerField(choices=Schedule, default=Schedule.MANUAL)
    cursor = models.TextField(blank=True)  # the connector's mark of the last complete refresh
    rescan = models.BooleanField(default=False)  # its settings changed, so the next refresh looks at every item
    refreshed_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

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

    source = models.ForeignKey(Source, models.CASCADE, related_name="items", db_index=False)
    library = models.TextField(blank=True)
    key = models.TextField()
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="source_items")
    version = models.TextField(blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    looked_up = models.JSONField(default=dict, blank=True)  # from Crossref or arXiv, with the day it was "checked"
    children = ArrayField(models.TextField(), default=list, blank=True)  # keys of its attachments and notes
    link = models.TextField(blank=True)  # opens the item at its source
    errors = models.JSONField(default=list, blank=True)  # of the last import; see connectors.protocol.word
    removed = models.BooleanField(default=False)  # trashed or deleted at the source
    listed_at = models.DateTimeField(null=True, blank=True)  # so that a slower, older import cannot undo a newer one

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "library", "key"], name="one_item_per_key")]

    def __str__(self) -> str:
        return self.key


class DocumentLink(models.Model):
    """Says that an item's attachment is this document. A document stays in search while it has a link."""

    paper = models.ForeignKey(Paper, models.CASCADE, related_name="links")
    document = models.ForeignKey(Document, models.CASCADE, related_name="links")
    item = models.ForeignKey(SourceItem, models.CASCADE, related_name="links", db_index=False)
    attachment_key = models.TextField()
    fingerprint = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "attachment_key"], name="one_link_per_attachment")]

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
