"""The slow half of an import, outside any transaction: fetch to staging, parse, embed."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from citedrag.text import storable_json
from citedrag.workspaces.models import Workspace
from sources import files, metadata
from sources.connectors.protocol import Attachment, Connector, Fetched, Item, Note, SourceError
from sources.holdings import SCAN_WAITING
from sources.imports import problems, records
from sources.imports.problems import Problem, problem
from sources.imports.records import NOTES_KEY
from sources.models import Document, DocumentLink, ImportItem, Source
from sources.parsing import ParseError, isolated, limits
from sources.parsing.types import Parsed
from sources.search import indexing

if TYPE_CHECKING:
    from sources.search.indexing import Prepared

logger = logging.getLogger(__name__)


@dataclass
class Part:
    """A file that an item is to be linked to. Without `parsed`, an indexed document is expected to exist."""

    key: str
    filename: str
    sha256: str
    fingerprint: str = ""
    path: Path | None = None  # in staging; otherwise it is in storage
    metadata: dict[str, Any] = field(default_factory=dict)
    parsed: Parsed | None = None
    prepared: "Prepared | None" = None
    earlier: "Part | None" = None  # what goes on answering if this cannot be read

    @classmethod
    def of(cls, document: Document, key: str = "", fingerprint: str = "") -> "Part":
        return cls(key, document.filename, document.sha256, fingerprint, metadata=document.metadata)

    def document(self) -> Document:
        assert self.parsed
        return Document(
            sha256=self.sha256,
            filename=self.filename,
            format=self.parsed.format,
            size=(self.path or files.local_path(self.sha256)).stat().st_size,
            page_labels=storable_json(self.parsed.page_labels),
            page_count=self.parsed.page_count or 1,
            passage_count=len(self.parsed.passages),
            unread_pages=self.parsed.unread_pages,
            ocr_pages=self.parsed.ocr_pages,
            metadata=self.metadata,
            is_note=self.key == NOTES_KEY,
        )


@dataclass
class Work:
    row: ImportItem
    item: Item | None  # None: gone from its source
    parts: list[Part] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    looked_up: dict[str, Any] | None = None
    indexed: int = 0  # documents
    unfinished: bool = False  # it needs the second pass

    def __post_init__(self) -> None:
        self.stated = metadata.clean(vars(self.item)) if self.item else {}

    @property
    def known(self) -> dict[str, Any]:
        """What its source says, over what its first file says."""
        return next((part.metadata for part in self.parts if part.key != NOTES_KEY), {}) | self.stated

    def give_up(self, part: Part) -> None:
        self.parts = [each for each in self.parts if each is not part] + ([part.earlier] if part.earlier else [])


class Reader:
    """Reads one batch. A failure is recorded on the item that it belongs to."""

    def __init__(self, workspace: Workspace, staging: Path, check_stop: Callable[..., None]) -> None:
        self.workspace, self.staging, self.check_stop = workspace, staging, check_stop
        self._parsed: dict[str, Parsed] = {}

    def gather(self, source: Source, connector: Connector, library: str, works: Sequence[Work]) -> None:
        """Finds each item's parts, fetching those whose fingerprint does not vouch for them."""
        linked: dict[str, dict[str, Part]] = {work.row.key: {} for work in works}
        links = DocumentLink.objects.filter(item__source=source, item__library=library, item__key__in=linked)
        for link in links.select_related("item", "document"):
            linked[link.item.key][link.attachment_key] = Part.of(link.document, link.attachment_key, link.fingerprint)
        for work in works:
            if not (item := work.item):
                continue
            earlier = linked[work.row.key]
            work.errors += item.errors
            for attachment in {each.key: each for each in item.attachments}.values():
                self.check_stop()
                part = kept = earlier.pop(attachment.key, None)
                unchanged = kept and attachment.fingerprint and kept.fingerprint == attachment.fingerprint
                if not unchanged and records.is_wanted(source, item, attachment):
                    with self._recording(work, attachment.filename):
                        part = self._fetch(connector, work, attachment)
                        part.earlier = kept
                if part:
                    work.parts.append(part)
            notes = earlier.pop(NOTES_KEY, None)
            if source.include_notes and (written := [note for note in item.notes if note.text.strip()]):
                work.parts.append(self._write_notes(written, notes))
            if item.errors or connector.keeps_files:  # what an incomplete listing leaves out may still be there
                work.parts += earlier.values()

    def read_new(self, works: Sequence[Work]) -> None:
        """Parses the files that the workspace has not indexed whole."""
        hashes = {part.sha256 for work in works for part in work.parts}
        found = Document.objects.filter(sha256__in=hashes, status=Document.Status.READY)
        indexed = {each.sha256: each for each in found if each.workspace_id == self.workspace.id}
        for work in works:
            for part in list(work.parts):
                document = indexed.get(part.sha256)
                if document and not (document.ocr_pages and work.row.second_pass):
                    part.metadata = document.metadata
                    work.unfinished |= bool(document.ocr_pages)
                else:
                    self.read(work, part)

    def read(self, work: Work, part: Part) -> None:
        with self._recording(work, part.filename):
            self.check_stop()
            if part.sha256 not in self._parsed:
                path = part.path or _stored(part.sha256)
                self._parsed[part.sha256] = isolated.parse(path, part.filename, work.row.second_pass, self.check_stop)
            parsed = self._parsed[part.sha256]
            work.unfinished |= bool(parsed.ocr_pages)
            if parsed.passages:
                part.parsed = parsed
                part.metadata = {} if part.key == NOTES_KEY else metadata.clean(asdict(parsed.metadata))
                return
            work.warnings.append(problem(SCAN_WAITING))
        work.give_up(part)

    def embed(self, works: Sequence[Work]) -> None:
        waiting = [(work, part) for work in works for part in work.parts if part.parsed and not part.prepared]
        texts = [(work.known.get("title", ""), part.parsed.passages) for work, part in waiting if part.parsed]
        if texts:
            for (_work, part), prepared in zip(waiting, indexing.prepare_many(self.workspace, texts), strict=True):
                part.prepared = prepared

    def _fetch(self, connector: Connector, work: Work, attachment: Attachment) -> Part:
        filename = metadata.filename(attachment.filename)
        if attachment.size > limits.MAX_FILE_BYTES:
            raise problems.too_large()
        if attachment.stored:
            return Part(attachment.key, filename, attachment.stored, attachment.fingerprint)
        path = self.staging / uuid4().hex
        fetched = connector.fetch(attachment, path, limits.MAX_FILE_BYTES) or Fetched()
        if fetched.warning:
            work.warnings.append(fetched.warning.stored)
        filename = metadata.filename(fetched.filename) or filename
        return Part(attachment.key, filename, files.digest(path), attachment.fingerprint, path)

    def _write_notes(self, notes: Sequence[Note], earlier: Part | None) -> Part:
        """All of an item's notes make one Markdown file, with a section for each."""
        sections = []
        for note in notes:
            heading = ", ".join(filter(None, (note.title, note.page_label and f"p. {note.page_label}"))) or "Note"
            sections.append(f"## {_literal(metadata.line(heading, 200))}\n\n{_literal(note.text)}\n")
        path = self.staging / uuid4().hex
        path.write_text("\n".join(sections), encoding="utf-8-sig")
        return Part(NOTES_KEY, "notes.md", files.digest(path), path=path, earlier=earlier)

    @contextmanager
    def _recording(self, work: Work, filename: str) -> Iterator[None]:
        try:
            yield
            return
        except SourceError as error:
            found = error.stored
        except ParseError as error:
            found = problems.of_parsing(error)
        except Exception as error:
            problems.raise_if_not_the_items(error)
            logger.exception("Could not read a file")
            found = problems.of_unexpected(error)
        self.check_stop()  # a fetch cut short by a stop is not the item's failure
        work.errors.append(found | {"file": metadata.filename(filename)})


def _stored(sha256: str) -> Path:
    try:
        return files.local_path(sha256)
    except FileNotFoundError:
        raise problems.error("file_lost") from None


def _literal(text: str) -> str:
    """Escaped so that Markdown reads it as it was typed."""
    lines = (line.strip() for line in text.splitlines())
    return "\n".join(lines).translate({ord(mark): f"\\{mark}" for mark in "\\`*_[]<>#|&~$=-+"})
