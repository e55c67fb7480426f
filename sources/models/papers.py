"""What a workspace holds: papers and their indexed files."""

import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils.translation import gettext_lazy as _


class Paper(models.Model):
    """A bibliographic item. It is searchable only while it has a ready document with text."""

    class State(models.TextChoices):
        SEARCHABLE = "searchable", _("Searchable")
        READING = "reading", _("Scan not read yet")
        NO_FILE = "no_file", _("No file")
        FAILED = "failed", _("Failed")
        REMOVED_AT_SOURCE = "removed_at_source", _("Removed at source")

    # What sources supply and members may edit.
    METADATA = (
        "item_type",
        "title",
        "creators",
        "year",
        "venue",
        "doi",
        "arxiv_id",
        "url",
        "abstract",
        "tags",
        "collections",
        "citation_key",
    )

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey("workspaces.Workspace", models.CASCADE, related_name="papers")
    item_type = models.TextField(_("type"), blank=True, help_text=_("A Zotero item type, such as journalArticle."))
    title = models.TextField(_("title"))
    creators = models.JSONField(_("creators"), default=list, blank=True)  # [{family, given, role?}]
    authors = models.TextField(blank=True, editable=False)  # "Family, Given; ...": creators, for sorting and filters
    year = models.SmallIntegerField(_("year"), null=True, blank=True)
    venue = models.TextField(_("venue"), blank=True)
    doi = models.TextField("DOI", blank=True)  # bare and lower case
    arxiv_id = models.TextField(_("arXiv id"), blank=True)  # without its version
    url = models.TextField("URL", blank=True)  # http or https only
    abstract = models.TextField(_("abstract"), blank=True)
    tags = ArrayField(models.TextField(), verbose_name=_("tags"), default=list, blank=True)
    collections = ArrayField(models.TextField(), verbose_name=_("collections"), default=list, blank=True)
    citation_key = models.TextField(_("citation key"), blank=True)
    retracted = models.BooleanField(_("retracted"), default=False)
    retracted_doi = models.TextField(blank=True, editable=False)  # the DOI it had when Crossref called it retracted
    state = models.CharField(_("state"), max_length=20, choices=State, default=State.NO_FILE)
    edited_fields = ArrayField(models.TextField(), default=list, blank=True)  # a refresh leaves these alone
    tag_edits = models.JSONField(default=dict, blank=True)  # tag -> added or removed by a member, over the sources' own
    created_at = models.DateTimeField(_("added"), auto_now_add=True)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "-created_at"], name="paper_newest"),
            models.Index(fields=["workspace", "state"], name="paper_state"),
            models.Index(fields=["doi", "workspace"], name="paper_doi"),
            models.Index(fields=["arxiv_id", "workspace"], name="paper_arxiv_id"),
        ]

    def __str__(self) -> str:
        return self.title


class Document(models.Model):
    """One indexed file. Indexing it again makes a new row, of the next generation, and retires this one."""

    class Status(models.TextChoices):
        READY = "ready", _("Ready")
        RETIRED = "retired", _("Out of search")  # kept only while a citation points into it

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey("workspaces.Workspace", models.CASCADE, related_name="documents")
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="documents")
    sha256 = models.CharField(max_length=64)
    filename = models.TextField()
    format = models.CharField(max_length=20)
    size = models.BigIntegerField(default=0)
    generation = models.PositiveIntegerField(default=1)
    status = models.CharField(max_length=10, choices=Status, default=Status.READY)
    page_labels = models.JSONField(default=list, blank=True)
    page_count = models.PositiveIntegerField(default=1)
    passage_count = models.PositiveIntegerField(default=0)
    unread_pages = models.JSONField(default=list, blank=True)  # sheets, from 1, that could not be read
    ocr_pages = models.JSONField(default=list, blank=True)  # sheets still waiting for OCR
    metadata = models.JSONField(default=dict, blank=True)  # what the file says of itself
    is_note = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    retired_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["sha256"], name="document_sha256"),
            models.Index(fields=["retired_at"], name="document_retired", condition=models.Q(status="retired")),
        ]

    def __str__(self) -> str:
        return self.filename


class DiscardedFile(models.Model):
    """A stored file that may have lost its last user. Written with the removal, so a crash cannot orphan it."""

    sha256 = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.sha256
