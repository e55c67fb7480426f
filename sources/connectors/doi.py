"""Papers by DOI: the record from its registry, and the PDF where an open copy is known."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from django import forms
from django.conf import settings
from django.utils.translation import gettext, gettext_lazy, gettext_noop

from sources.connectors import crossref
from sources.connectors.arxiv import Arxiv
from sources.connectors.fields import batches, distinct
from sources.connectors.identifiers import ARXIV_DOI, find_arxiv_ids, find_dois, is_doi, normalise_arxiv, pasted
from sources.connectors.protocol import (
    Attachment,
    Changes,
    Connector,
    Entry,
    Failure,
    Item,
    Known,
    SettingsForm,
    SourceError,
)
from sources.connectors.service import Service, reading_reply

_MAX_LINKS = 6
_CSL_JSON = "application/vnd.citationstyles.csl+json"


class DoiForm(SettingsForm):
    email = forms.EmailField(
        label=gettext_lazy("Contact e-mail"),
        required=False,
        help_text=gettext_lazy(
            "Sent to Crossref and Unpaywall with each look-up. Unpaywall, which finds most open PDFs, needs one."
        ),
    )


class Doi(Connector):
    kind = "doi"
    label = "DOI"
    description = gettext_lazy("Paste DOIs or a reference list. Open-access PDFs are fetched where they are known.")
    entry = "paste"
    placeholder = "10.1038/srep16696\nhttps://doi.org/10.1371/journal.ppat.1008184"
    form = DoiForm
    single = True
    has_item_types = False
    keeps_files = True
    parallel = 2
    _unpaywall_down: SourceError | None = None  # so that a long list does not wait on it once for every DOI

    @property
    def email(self) -> str:
        return self.settings.get("email") or settings.CONTACT_EMAIL

    def check(self) -> str:
        example = "10.1038/srep16696"
        with crossref.connect(self.stop) as service:
            crossref.works(service, [example], self.email)
        if not (self.email and settings.UNPAYWALL_URL):
            return gettext("Crossref answers. Unpaywall is not in use, so fewer PDFs will be found.")
        self._unpaywall_links(example)
        return gettext("Crossref and Unpaywall answer.")

    def parse_keys(self, text: str) -> list[str | Failure]:
        message = gettext_noop("This is not a DOI. One looks like 10.1038/srep16696.")
        return [
            key if is_doi(key) else Failure(key, SourceError("not_an_identifier", message))
            for key in pasted(text, _find)
        ]

    def items(self, keys: Sequence[str]) -> Iterator[Entry]:
        for entry, found in self.records(keys):
            if isinstance(entry, Item) and found is not None:
                self._offer_pdf(entry, found)
            yield entry

    def changes(self, cursor: str, known: Mapping[str, Known]) -> Changes:
        """A paper with no file is always looked at again: an open copy may have appeared."""
        filed = [key for key, had in known.items() if had.children]
        same = {e.key for e, _ in self.records(filed) if isinstance(e, Item) and e.version == known[e.key].version}
        return Changes([key for key in known if key not in same])

    def records(self, dois: Sequence[str]) -> Iterator[tuple[Entry, crossref.Work | None]]:
        """Each DOI's metadata, with the registry's record unless that is arXiv's."""
        preprints = {doi: normalise_arxiv(doi) for doi in dois if doi.startswith(ARXIV_DOI) and normalise_arxiv(doi)}
        entries = {entry.key: entry for entry in Arxiv({}, stop=self.stop).items(distinct(preprints.values()))}
        for doi, arxiv_id in preprints.items():
            yield dataclasses.replace(entries[arxiv_id], key=doi), None
        for batch in batches([doi for doi in dois if doi not in preprints], crossref.BATCH):
            try:
                with crossref.connect(self.stop) as service:
                    listed = crossref.works(service, batch, self.email) if len(batch) > 1 else {}
                    records = [self._record(service, doi, listed.get(doi)) for doi in batch]
            except SourceError as error:
                records = [(Failure(doi, error), None) for doi in batch]
            yield from records

    def _record(self, service: Service, doi: str, found: crossref.Work | None) -> tuple[Entry, crossref.Work | None]:
        try:
            found = found or crossref.work(service, doi, self.email) or self._from_other_registry(doi)
            with reading_reply(service.name):
                return crossref.to_item(doi, found), found
        except SourceError as error:
            return Failure(doi, error), None

    def _from_other_registry(self, doi: str) -> crossref.Work:
        """doi.org hands a request for CSL-JSON on to DataCite and the other registries."""
        if settings.DOI_URL:
            with closing(Service("doi.org", settings.DOI_URL, self.stop)) as service:
                response = service.get(f"/{crossref.doi_path(doi)}", headers={"Accept": _CSL_JSON})
            if response.status_code == 200 and "json" in response.headers.get("content-type", ""):
                with reading_reply(service.name):
                    return dict(response.json())
            if response.status_code != 404:
                return {}  # registered, with a registry that gives no record
        message = gettext_noop("No record of this DOI was found. Check it for a typing mistake.")
        raise SourceError("not_found", message)

    def _offer_pdf(self, item: Item, found: crossref.Work) -> None:
        links = []
        try:
            with reading_reply("Crossref"):
                links = crossref.open_pdf_links(found)
            links = self._unpaywall_links(item.doi) + links
        except SourceError as error:
            item.errors.append(error.stored)
        if links := [link for link in distinct(links) if not link.startswith("/")][:_MAX_LINKS]:
            filename = re.sub(r"[^\w.-]+", "_", item.doi) + ".pdf"
            # The DOI as fingerprint: a copy that is already here is not fetched again when its link moves.
            item.attachments = [Attachment("pdf", filename, item.doi, locator={"links": links})]

    def _unpaywall_links(self, doi: str) -> list[str]:
        if not (self.email and settings.UNPAYWALL_URL):
            return []
        if self._unpaywall_down:
            raise self._unpaywall_down
        try:
            with closing(Service("Unpaywall", settings.UNPAYWALL_URL, self.stop)) as service:
                reply = service.json(f"/v2/{crossref.doi_path(doi)}", {"email": self.email}) or {}
        except SourceError as error:
            self._unpaywall_down = error if error.code != "service_error" else None
            raise
        with reading_reply(service.name):
            places = [reply.get("best_oa_location"), *(reply.get("oa_locations") or [])]
            return distinct(place.get("url_for_pdf") or "" for place in places if place)

    def fetch(self, attachment: Attachment, destination: Path, max_bytes: int) -> None:
        if "arxiv" in attachment.locator:
            return Arxiv({}, stop=self.stop).fetch(attachment, destination, max_bytes)
        errors = []
        with crossref.connect(self.stop) as service:
            for link in attachment.locator["links"]:
                try:
                    if service.download_pdf(link, destination, max_bytes):
                        return None
                except SourceError as error:
                    errors.append(error)
        message = gettext_noop(
            "An open copy is listed, but its site gave no PDF. Download it in a browser and attach it to the paper."
        )
        raise errors[0] if errors else SourceError("attachment_unavailable", message)


def _find(text: str) -> list[str]:
    """A reference list names preprints by their arXiv id, for which arXiv has registered a DOI."""
    preprints = find_arxiv_ids(text) if "arxiv" in text.lower() else []
    return find_dois(text) or [ARXIV_DOI + normalise_arxiv(arxiv_id) for arxiv_id in preprints]
