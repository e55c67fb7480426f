"""BibTeX, RIS and CSL-JSON files, with their attachments. Every entry becomes an item or a failure."""

import posixpath
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from django.utils.translation import gettext, gettext_lazy, gettext_noop

from sources.connectors.bibliography.bundles import Bundle, FolderBundle, ZipBundle
from sources.connectors.bibliography.matching import Matcher, written_path
from sources.connectors.bibliography.reference import Reference
from sources.connectors.fields import digest, distinct
from sources.connectors.protocol import Attachment, Connector, Entry, Failure, Item, SourceError
from sources.connectors.transfer import ZIP_ERRORS, damaged_zip
from sources.files import digest as file_digest
from sources.parsing.limits import MB

MAX_BIBLIOGRAPHY_BYTES = 100 * MB
_SUFFIXES = (".bib", ".bibtex", ".biblatex", ".ris", ".json")

Located = tuple[str, Reference]  # with the name of the bibliography that it is in


class Bibliography(Connector):
    kind = "bibliography"
    label = gettext_lazy("Bibliography file")
    description = gettext_lazy("A BibTeX, RIS or CSL-JSON export. To bring its PDFs along, zip it together with them.")
    entry = "file"
    placeholder = ",".join((*_SUFFIXES, ".txt", ".zip"))
    single = True
    refreshable = False
    keeps_files = True

    def check(self) -> str:
        return gettext("Bibliography files need no connection.")

    def read(self, path: Path, filename: str, scratch: Path, folder: Path | None = None) -> Iterator[Entry]:
        """Attachments are looked for in the zip, if the file is one, or else in `folder`."""
        try:
            if filename.lower().endswith(".zip") or zipfile.is_zipfile(path):
                yield from _read_zip(path, scratch)
            else:
                located = [(filename, reference) for reference in _references(path)]
                yield from _entries(located, FolderBundle(folder) if folder else Bundle())
        except SourceError as error:
            yield Failure(filename, error, label=filename)

    def fetch(self, attachment: Attachment, destination: Path, max_bytes: int) -> None:
        """Only asked for a file that `read` could not supply."""
        if error := attachment.locator.get("error"):
            raise SourceError(error["code"], error["message"], **error["params"])
        message = gettext_noop(
            "%(name)s did not come with the bibliography. Add the two together, in one zip or folder, "
            "or attach the file to the paper."
        )
        raise SourceError("attachment_missing", message, name=attachment.filename)


def _references(path: Path) -> list[Reference]:
    from sources.connectors.bibliography.formats import references  # pylatexenc is slow to import

    if path.stat().st_size > MAX_BIBLIOGRAPHY_BYTES:
        message = gettext_noop("The bibliography is larger than %(size)s MB. Export it in parts.")
        raise SourceError("too_large", message, size=MAX_BIBLIOGRAPHY_BYTES // MB)
    return references(path.read_bytes())


def _read_zip(path: Path, scratch: Path) -> Iterator[Entry]:
    try:
        archive = zipfile.ZipFile(path)
    except ZIP_ERRORS as error:
        raise damaged_zip() from error
    with archive:
        bundle, located, used = ZipBundle(archive, scratch), list[Located](), set[str | None]()
        names = [name for name in bundle.names() if name.lower().endswith(_SUFFIXES)]
        names = names or [name for name in bundle.names() if name.lower().endswith(".txt")]
        if not names:
            message = gettext_noop("The zip holds no .bib, .ris or .json file. Put the export in beside the PDFs.")
            raise SourceError("not_a_bibliography", message)
        for name in names:
            try:
                located += [(name, reference) for reference in _references(bundle.path(name))]
            except SourceError as error:
                yield Failure(name, error, label=name)
        for entry in _entries(located, bundle):
            used.update(file.locator.get("name") for file in (entry.attachments if isinstance(entry, Item) else []))
            yield entry
        for name in bundle.names() if located else []:
            if name.lower().endswith(".pdf") and name not in used:  # no entry names it: a paper of its own
                file = _attachment(name, name, bundle)
                key = f"{file.filename}:{file_digest(Path(file.path))[:8] if file.path else digest(name)}"
                yield Item(key, label=file.filename, attachments=[file])


def _entries(located: list[Located], bundle: Bundle) -> Iterator[Entry]:
    wanted = [distinct(map(written_path, reference.files)) for _, reference in located]
    # Where an entry names no file, JabRef's convention is a PDF named after its key.
    guessed = [f"{reference.item.citation_key}.pdf" for _, reference in located if not reference.files]
    matcher = Matcher(bundle.names(), [*guessed, *(path for paths in wanted for path in paths)])
    numbers, keys = Counter[str](), Counter[str]()
    for (name, reference), paths in zip(located, wanted, strict=True):
        item, folder = reference.item, posixpath.dirname(name)
        numbers[name] += 1
        if reference.error or not (item.title or item.doi or item.arxiv_id or item.url or item.creators or paths):
            message = gettext_noop("The entry has no title, author, DOI or file. Fill it in, or take it out.")
            place = f"{name} #{numbers[name]}"
            label = f"{place} {item.label or item.citation_key}".strip()
            yield Failure(place, reference.error or SourceError("entry_empty", message), label=label)
            continue
        if not paths and item.citation_key and matcher.find(guess := f"{item.citation_key}.pdf", folder):
            paths = [guess]
        item.attachments = [_attachment(path, matcher.find(path, folder), bundle) for path in paths]
        item.label = item.citation_key or item.doi or item.url or f"{name} #{numbers[name]}"
        keys[key := _key(item, paths)] += 1
        item.key = key if keys[key] == 1 else f"{key}:{keys[key]}"
        yield item


def _key(item: Item, paths: list[str]) -> str:
    """The same entry has the same key in any file, and two papers that share a citation key do not."""
    title = re.sub(r"\W", "", item.title.casefold())
    described = [title, item.year, item.creators[:1]] if title else [item.url, item.creators, item.year, paths]
    return f"{item.citation_key[:100] or 'entry'}:{digest(item.doi or described)}"


def _attachment(written: str, found: str | None, bundle: Bundle) -> Attachment:
    attachment = Attachment(digest(written), posixpath.basename(written), locator={"name": found})
    try:
        if found and (path := bundle.path(found)).is_file():
            attachment.path, attachment.size = str(path), path.stat().st_size
    except SourceError as error:
        attachment.locator["error"] = error.stored
    return attachment
