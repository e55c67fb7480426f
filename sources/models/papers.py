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
    workspace = models.ForeignKey(
        "workspaces.Workspace", models.CASCADE, related_name="papers", verbose_name=_("workspace")
    )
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
    # A refresh leaves these alone
    edited_fields = ArrayField(models.TextField(), default=list, blank=True, verbose_name=_("edited fields"))
    # Tag -> added or removed by a member, over the sources' own
    tag_edits = models.JSONField(_("tag edits"), default=dict, blank=True)
    created_at = models.DateTimeField(_("added"), auto_now_add=True)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "-created_at"], name="paper_newest"),
            models.Index(fields=["workspace", "state"], name="paper_state"),
            models.Index(fields=["doi", "workspace"], name="paper_doi"),
            models.Index(fields=["arxiv_id", "workspace"], name="paper_arxiv_id"),
        ]
        verbose_name = _("paper")
        verbose_name_plural = _("papers")

    def __str__(self) -> str:
        return self.title


class Document(models.Model):
    """One indexed file. Indexing it again makes a new row, of the next generation, and retires this one."""

    class Status(models.TextChoices):
        READY = "ready", _("Ready")
        RETIRED = "retired", _("Out of search")  # kept only while a citation points into it

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    workspace = models.ForeignKey(
        "workspaces.Workspace", models.CASCADE, related_name="documents", verbose_name=_("workspace")
    )
    paper = models.ForeignKey(Paper, models.CASCADE, related_name="documents", verbose_name=_("paper"))
    sha256 = models.CharField("SHA-256", max_length=64)
    filename = models.TextField(_("file name"))
    format = models.CharField(_("format"), max_length=20)
    size = models.BigIntegerField(_("size"), default=0)
    generation = models.PositiveIntegerField(_("generation"), default=1)
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.READY)
    page_labels = models.JSONField(_("page labels"), default=list, blank=True)
    page_count = models.PositiveIntegerField(_("pages"), default=1)
    passage_count = models.PositiveIntegerField(_("passages"), default=0)
    # sheets, from 1, that could not be read
    unread_pages = models.JSONField(_("unread pages"), default=list, blank=True)
    ocr_pages = models.JSONField(_("pages waiting for OCR"), default=list, blank=True)  # sheets still waiting for OCR
    metadata = models.JSONField(_("metadata"), default=dict, blank=True)  # what the file says of itself
    is_note = models.BooleanField(_("notes"), default=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    retired_at = models.DateTimeField(_("retired"), null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["sha256"], name="document_sha256"),
            models.Index(fields=["retired_at"], name="document_retired", condition=models.Q(status="retired")),
        ]
        verbose_name = _("document")
        verbose_name_plural = _("documents")

    def __str__(self) -> str:
        return self.filename


class DiscardedFile(models.Model):
    """A stored file that may have lost its last user. Written with the removal, so a crash cannot orphan it."""

    sha256 = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.sha256
