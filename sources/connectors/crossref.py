"""What Crossref knows of a DOI."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any
from urllib.parse import quote

from django.conf import settings

from sources.connectors import csl
from sources.connectors.fields import digest, distinct
from sources.connectors.protocol import Item
from sources.connectors.service import Service, reading_reply

BATCH = 25
SECONDS_BETWEEN_REQUESTS = 0.1  # the floor; each reply's rate headers may ask for more
_RETRACTIONS = ("retraction", "withdrawal", "removal")

Work = Mapping[str, Any]


def connect(stop: threading.Event) -> closing[Service]:
    return closing(Service("Crossref", settings.CROSSREF_URL, stop, interval=SECONDS_BETWEEN_REQUESTS))


def doi_path(doi: str) -> str:
    return quote(doi, safe="/" if "/." not in doi else "")  # "/../" must not climb out of the path


def work(service: Service, doi: str, email: str) -> Work | None:
    reply = service.json(f"/works/{doi_path(doi)}", {"mailto": email} if email else {})
    with reading_reply(service.name):
        return None if reply is None else dict(reply["message"])


def works(service: Service, dois: Sequence[str], email: str) -> dict[str, Work]:
    """A batch in one request. It misses aliases, and DOIs with a comma, which the filter cannot express."""
    if not (wanted := ",".join(f"doi:{doi}" for doi in dois if "," not in doi)):
        return {}
    reply = service.json("/works", {"filter": wanted, "rows": len(dois)} | ({"mailto": email} if email else {}))
    with reading_reply(service.name):
        return {found["DOI"].lower(): found for found in reply["message"]["items"]}


def is_retracted(found: Work) -> bool:
    """The paper has `updated-by`; `update-to` marks the notice, which is not itself retracted."""
    updates = [update for update in found.get("updated-by", []) if update["type"] in (*_RETRACTIONS, "reinstatement")]
    latest = max(updates, key=lambda update: update.get("updated", {}).get("timestamp", 0), default=None)
    return latest is not None and latest["type"] in _RETRACTIONS


def open_pdf_links(found: Work) -> list[str]:
    """Publishers list PDFs behind paywalls too, so only those under an open licence already in force count."""
    is_open = any(
        "creativecommons.org/" in licence["URL"] and licence.get("start", {}).get("timestamp", 0) <= time.time() * 1000
        for licence in found.get("license", [])
    )
    links = found.get("link", []) if is_open else []
    return distinct(
        link["URL"] for link in links if link.get("content-type") == "application/pdf" or link["URL"].endswith("pdf")
    )


def to_item(doi: str, found: Work) -> Item:
    item = csl.to_item(found, doi)
    item.doi = item.doi or doi
    item.label = doi
    item.url = item.link = f"https://doi.org/{doi_path(doi)}"
    item.retracted = is_retracted(found)
    item.version = digest(vars(item))
    return item
