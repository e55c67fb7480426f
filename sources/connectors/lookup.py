"""Records for papers that came from elsewhere. Each call tells Crossref or arXiv an identifier, so ask first."""

import threading
from collections.abc import Iterable, Sequence

from django.conf import settings

from sources.connectors import crossref
from sources.connectors.arxiv import Arxiv
from sources.connectors.doi import Doi
from sources.connectors.fields import batches
from sources.connectors.protocol import Entry, Failure, Item
from sources.connectors.service import reading_reply


def by_doi(doi: str, stop: threading.Event | None = None) -> Item | None:
    """None if the DOI is unknown. Raises SourceError if the service could not say."""
    return _only(entry for entry, _ in Doi({}, stop=stop).records([doi.lower()]))


def by_arxiv(arxiv_id: str, stop: threading.Event | None = None) -> Item | None:
    return _only(Arxiv({}, stop=stop).items([arxiv_id.lower()]))


def retractions(dois: Sequence[str], stop: threading.Event | None = None) -> dict[str, bool]:
    """Whether each DOI that Crossref knows is retracted."""
    verdicts: dict[str, bool] = {}
    with crossref.connect(stop or threading.Event()) as service, reading_reply(service.name):
        for batch in batches(dois, crossref.BATCH):
            found = crossref.works(service, batch, settings.CONTACT_EMAIL)
            verdicts |= {doi: crossref.is_retracted(work) for doi, work in found.items()}
    return verdicts


def _only(entries: Iterable[Entry]) -> Item | None:
    (entry,) = entries
    if isinstance(entry, Failure) and entry.error.code != "not_found":
        raise entry.error
    return entry if isinstance(entry, Item) else None
