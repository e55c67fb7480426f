"""Papers from arXiv, by id."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext, gettext_lazy, gettext_noop
from lxml import etree

from sources.connectors.fields import batches, distinct, named, year_in
from sources.connectors.identifiers import find_arxiv_ids, normalise_doi, pasted, without_version
from sources.connectors.protocol import Attachment, Connector, Entry, Failure, Item, SourceError
from sources.connectors.service import Service, unexpected_status, unreadable_reply

SECONDS_BETWEEN_REQUESTS = 3  # arXiv's terms of use
_BATCH = 100
_NAMESPACES = {"": "http://www.w3.org/2005/Atom", "arxiv": "http://arxiv.org/schemas/atom"}


class Arxiv(Connector):
    kind = "arxiv"
    label = "arXiv"
    description = gettext_lazy("Paste arXiv ids or links. A refresh fetches newer versions.")
    entry = "paste"
    placeholder = "1706.03762\nhttps://arxiv.org/abs/1810.04805v2"
    single = True
    has_item_types = False
    parallel = 1

    def check(self) -> str:
        with closing(_service(self.stop)) as service:
            _entries(service, ["1706.03762"])
        return gettext("arXiv answers.")

    def parse_keys(self, text: str) -> list[str | Failure]:
        message = gettext_noop("This is not an arXiv id. One looks like 1706.03762 or astro-ph/0601001.")
        return [
            key if find_arxiv_ids(key) else Failure(key, SourceError("not_an_identifier", message))
            for key in pasted(text, find_arxiv_ids)
        ]

    def items(self, keys: Sequence[str]) -> Iterator[Entry]:
        for batch in batches(keys, _BATCH):
            try:
                with closing(_service(self.stop)) as service:
                    found = _entries(service, batch)
            except SourceError as error:
                yield from (Failure(key, error) for key in batch)
                continue
            message = gettext_noop("arXiv has no paper with this id. Check it for a typing mistake.")
            for key in batch:  # arXiv leaves unknown ids out without a word
                yield _item(key, found[key]) if key in found else Failure(key, SourceError("not_found", message))

    def fetch(self, attachment: Attachment, destination: Path, max_bytes: int) -> None:
        with closing(_service(self.stop)) as service:
            if service.download_pdf(f"/pdf/{attachment.locator['arxiv']}", destination, max_bytes):
                return
        message = gettext_noop(
            "arXiv gave no PDF for %(id)s. If that version is withdrawn, paste the id with an earlier one, such as v1."
        )
        raise SourceError("attachment_unavailable", message, id=attachment.locator["arxiv"])


def _service(stop: threading.Event) -> Service:
    return Service("arXiv", settings.ARXIV_URL, stop, interval=SECONDS_BETWEEN_REQUESTS)


def _entries(service: Service, ids: Sequence[str]) -> dict[str, etree._Element]:
    """Each entry under its id with its version; the newest also under the bare id."""
    response = service.get("/api/query", {"id_list": ",".join(ids), "max_results": len(ids)})
    if response.status_code not in (200, 400):
        raise unexpected_status(service.name, response.status_code)
    try:
        feed = etree.fromstring(response.content, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise unreadable_reply(service.name) from error
    if feed.tag != f"{{{_NAMESPACES['']}}}feed":
        raise unreadable_reply(service.name)
    entries = feed.findall("entry", _NAMESPACES)
    if any("/api/errors" in _text(entry, "id") for entry in entries):  # one malformed id spoils its whole batch
        half = len(ids) // 2
        return _entries(service, ids[:half]) | _entries(service, ids[half:]) if half else {}
    found = {}
    for entry in sorted(filter(_versioned_id, entries), key=lambda entry: int(_versioned_id(entry).split("v")[-1])):
        found[_versioned_id(entry)] = found[without_version(_versioned_id(entry))] = entry
    return found


def _text(element: etree._Element, path: str) -> str:
    return " ".join((element.findtext(path, namespaces=_NAMESPACES) or "").split())


def _versioned_id(entry: etree._Element) -> str:
    return next((name for name in find_arxiv_ids(_text(entry, "id")) if re.search(r"v\d+$", name)), "")


def _item(key: str, entry: etree._Element) -> Item:
    versioned = _versioned_id(entry)
    page = f"https://arxiv.org/abs/{key}"
    return Item(
        key,
        version=versioned,
        item_type="preprint",
        title=_text(entry, "title"),
        creators=[named(_text(author, "name")) for author in entry.findall("author", _NAMESPACES)],
        year=year_in(_text(entry, "published")),
        venue=_text(entry, "arxiv:journal_ref") or "arXiv",
        doi=normalise_doi(_text(entry, "arxiv:doi")),
        arxiv_id=without_version(versioned),
        url=page,
        link=page,
        abstract=_text(entry, "summary"),
        tags=distinct(category.get("term", "") for category in entry.findall("category", _NAMESPACES)),
        attachments=[Attachment("pdf", f"{versioned.replace('/', '_')}.pdf", versioned, locator={"arxiv": versioned})],
    )
