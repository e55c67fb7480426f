"""The errors that the pipeline itself reports, in the form in which outcomes keep them."""

from typing import Any

from django.utils.translation import gettext_noop

from citedrag.disk import is_disk_full
from citedrag.dispatch.database import OUTAGE
from citedrag.dispatch.models import Stopped
from sources.connectors.protocol import SourceError
from sources.holdings import SCAN_WAITING
from sources.parsing import MESSAGES as PARSE_MESSAGES
from sources.parsing import ParseError, limits

Problem = dict[str, Any]

_LASTING = {
    "item_deleted": gettext_noop("It is in the trash or deleted at the source, so it is not in search."),
    "item_type_excluded": gettext_noop(
        "This source does not import items of the type “%(type)s”. Allow the type in the source's settings."
    ),
    "attachment_kind_excluded": gettext_noop(
        "This source does not import this kind of file. Allow it in the source's settings."
    ),
    "paper_removed": gettext_noop("A member removed this paper. Import it again by hand to bring it back."),
    "key_too_long": gettext_noop("Its path or key is too long. Shorten it to under 1,000 bytes."),
    "nothing_to_index": gettext_noop("This paper has no file. Attach one, or import it again from its source."),
    "file_lost": gettext_noop("The stored copy of this file is gone. Add the file again."),
    "record_disagrees": gettext_noop(
        "The online record has another title (“%(title)s”), so it was not used. Check the paper's DOI or arXiv id."
    ),
    SCAN_WAITING: gettext_noop("Its scanned pages have not been read yet."),
}
_PASSING = {
    "item_unavailable": gettext_noop("The source did not return this item. Try again later."),
    "ingest_failed": gettext_noop("It could not be indexed. Try again; if that fails too, the server's log says why."),
    "disk_full": gettext_noop("The server's disk is full. Free some space on it, then try again."),
    "worker_lost": gettext_noop(
        "The server's worker stopped each time it got to this, perhaps for lack of memory. Try again later."
    ),
    "listing_failed": gettext_noop(
        "The source could not be listed, and nothing was changed. Try again; the server's log says why."
    ),
    "cancelled": gettext_noop("The import was cancelled before it finished this item."),
}


def error(code: str, **params: str) -> SourceError:
    return SourceError(code, (_LASTING | _PASSING)[code], transient=code in _PASSING, **params)


def problem(code: str, **params: str) -> Problem:
    return error(code, **params).stored


def too_large() -> ParseError:
    return ParseError("too_large", str(limits.MAX_FILE_BYTES // limits.MB))


def of_parsing(cause: ParseError) -> Problem:
    """Scripts see one code for every unreadable file, with the parser's own as its `reason`."""
    return SourceError("ingest_failed", PARSE_MESSAGES[cause.code], detail=cause.detail).stored | {"reason": cause.code}


def of_unexpected(cause: Exception) -> Problem:
    return problem("disk_full" if is_disk_full(cause) else "ingest_failed")


def raise_if_not_the_items(cause: Exception) -> None:
    """A stop or a lost database ends the task, and its items go back in the queue."""
    if isinstance(cause, (Stopped, *OUTAGE)) and not is_disk_full(cause):
        raise cause
