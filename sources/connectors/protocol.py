"""What every source is to the pipeline and to the pages. A connector reads its source and never the database."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

from django import forms
from django.utils.translation import gettext


class SourceError(Exception):
    """An expected failure. `message` is marked with gettext_noop, and translated and filled in when it is shown.

    `transient` says that trying again may work with nothing changed at the source (a timeout, a rate limit).
    """

    def __init__(self, code: str, message: str, *, transient: bool = False, **params: str | int) -> None:
        super().__init__(code)
        self.stored: dict[str, Any] = {"code": code, "message": message, "params": params, "transient": transient}
        self.code = code

    def __str__(self) -> str:
        return word(self.stored)


def word(error: Mapping[str, Any]) -> str:
    """A stored SourceError in the reader's language."""
    message = gettext(error["message"])
    return message % error["params"] if error["params"] else message


@dataclass
class Attachment:
    key: str  # stable, and unique within its item
    filename: str  # its suffix chooses the parser
    fingerprint: str = ""  # changes whenever the content does; if empty, the file is fetched and hashed each time
    size: int = 0  # 0: unknown
    locator: dict[str, Any] = field(default_factory=dict)  # the connector's own, for fetch(); JSON, never a secret
    path: str = ""  # a local file that the pipeline stores as the item is listed, so that fetch() is not called
    stored: str = ""  # set by the pipeline: the SHA-256 of that stored file


@dataclass
class Note:
    """A note or highlight, as plain text with blank lines between paragraphs."""

    key: str
    text: str
    title: str = ""
    page_label: str = ""


@dataclass
class Item:
    """A paper as its source has it. Fields left empty are filled from its file."""

    key: str
    version: str = ""  # the same from browse() and items(); a difference shows as "changed at the source"
    label: str = ""  # shown while there is no title, such as a file name
    item_type: str = ""  # Zotero's names: journalArticle, preprint, book...
    title: str = ""
    creators: list[dict[str, str]] = field(default_factory=list)  # {family, given, role?}
    year: int | None = None
    venue: str = ""
    doi: str = ""
    arxiv_id: str = ""
    url: str = ""
    abstract: str = ""
    tags: list[str] = field(default_factory=list)
    collections: list[str] = field(default_factory=list)  # names, not keys
    citation_key: str = ""
    retracted: bool = False
    link: str = ""  # opens the item at its source: zotero://, https://
    attachments: list[Attachment] = field(default_factory=list)  # all of them: one left out is taken as deleted
    notes: list[Note] = field(default_factory=list)
    errors: list[dict[str, Any]] = field(default_factory=list)  # SourceError.stored, for each part it lacks

    @property
    def is_bare_file(self) -> bool:
        """All that is known of it comes from its file, so if that cannot be read there is no paper."""
        return bool(self.attachments) and not (self.title or self.item_type)


@dataclass
class Gone:
    """The source says for certain that this item is trashed or deleted."""

    key: str


@dataclass
class Failure:
    """This one item could not be read. What was imported of it before stays."""

    key: str
    error: SourceError
    label: str = ""


Entry = Item | Gone | Failure


@dataclass
class Collection:
    key: str
    name: str
    parent: str = ""


@dataclass
class Query:
    collection: str = ""
    tag: str = ""
    text: str = ""
    offset: int = 0
    limit: int = 50


@dataclass
class Page:
    items: list[Item]  # may lack attachments and notes
    more: bool = False
    total: int | None = None


@dataclass
class Known:
    """What the workspace has of an item."""

    version: str
    children: Sequence[str]  # keys of its attachments and notes
    removed: bool


@dataclass
class Changes:
    keys: Sequence[str]  # known items that may have changed, gone or come back; items() then says which
    cursor: str = ""
    quiet: bool = False  # nothing at all changed in the library, so followed collections need no listing


@dataclass
class Fetched:
    filename: str = ""  # if it differs from the attachment's, as when only text could be had
    warning: SourceError | None = None  # listed in the outcome, such as "only the first 10 pages"


class SettingsForm(forms.Form):
    """A connector's own settings. Cleaned values must be JSON."""

    staff_fields: ClassVar[tuple[str, ...]] = ()  # folders and addresses: hidden from others, who get `initial`
    secret_fields: ClassVar[tuple[str, ...]] = ()  # encrypted, never shown again, kept when left blank


class Connector:
    """Made for one request or task, used by one thread, then closed. Any method may raise SourceError."""

    do_not_call_in_templates = True

    kind: ClassVar[str]
    label: ClassVar[Any]  # gettext_lazy
    description: ClassVar[Any] = ""  # one sentence, gettext_lazy
    # How people choose items: from a listing, by pasting identifiers (parse_keys) or by sending a file (read).
    entry: ClassVar[Literal["browse", "paste", "file", "none"]] = "browse"
    placeholder: ClassVar[str] = ""  # paste: an example; file: the suffixes accepted, as ".bib,.ris"
    form: ClassVar[type[SettingsForm]] = SettingsForm
    single: ClassVar[bool] = False  # one source of this kind in a workspace, made when first used
    staff_only: ClassVar[bool] = False  # only staff may add one or change its own settings
    refreshable: ClassVar[bool] = True
    keeps_files: ClassVar[bool] = False  # an attachment that is no longer listed stays
    has_notes: ClassVar[bool] = False
    has_item_types: ClassVar[bool] = True
    parallel: ClassVar[int] = 4  # workers that may fetch for one import at once

    def __init__(
        self, settings: Mapping[str, Any], *, include_notes: bool = False, stop: threading.Event | None = None
    ) -> None:
        self.settings = settings  # the form's cleaned data, secrets included
        self.include_notes = include_notes
        self.stop = stop or threading.Event()  # wait on this, so that a back-off ends when the work is stopped

    @property
    def library(self) -> str:
        """Names the library that keys belong to, from the settings alone, secrets aside."""
        return ""

    def check(self) -> str:
        """Tries the connection and says, in a translated sentence, what it found."""
        raise NotImplementedError

    def choices(self) -> dict[str, list[tuple[str, str]]]:
        """Options, by form field, that only the source knows, such as the libraries that a key can read."""
        return {}

    def collections(self) -> list[Collection]:
        return []

    def tags(self) -> list[str]:
        return []

    def browse(self, query: Query) -> Page:
        raise NotImplementedError

    def keys(self, collection: str) -> Iterator[str]:
        """Every item in a collection and those below it; "" is the whole library."""
        raise NotImplementedError

    def parse_keys(self, text: str) -> list[str | Failure]:
        """The keys in pasted text. No network."""
        raise NotImplementedError

    def read(self, path: Path, filename: str, scratch: Path) -> Iterator[Entry]:
        """The items in a file that a member sent. Attachments have a `path` under `scratch`."""
        raise NotImplementedError

    def items(self, keys: Sequence[str]) -> Iterator[Entry]:
        """Whole items, in any order. Called once with all the keys; one left out fails, and is not removed."""
        raise NotImplementedError

    def cursor(self) -> str:
        """Marks the library's present state. Taken before the first import, so that the first refresh is cheap."""
        return ""

    def changes(self, cursor: str, known: Mapping[str, Known]) -> Changes:
        """What may have changed since `cursor` ("" if never). Raises rather than answer from a partial listing."""
        return Changes(list(known))

    def fetch(self, attachment: Attachment, destination: Path, max_bytes: int) -> Fetched | None:
        """Writes the attachment's bytes to `destination`."""
        raise NotImplementedError

    def forget(self) -> None:
        """Deletes whatever this host has cached of the source. Secrets are not in `settings` here."""

    def close(self) -> None:
        pass
