"""The papers that some runs cite, each with its citation key."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from runs.exports import references
from runs.models import Citation, Run
from runs.research import tables
from sources.models import Paper


def _identity(paper_id: object, title: str) -> str:
    return str(paper_id) if paper_id else f"removed: {title}"


class Bibliography:
    def __init__(self, runs: Sequence[Run]) -> None:
        papers: dict[str, Paper] = {}
        for run in runs:
            for each in run.citations.all():
                # Of a removed paper only the title is left.
                papers.setdefault(_identity(each.paper_id, each.title), each.paper or Paper(title=each.title))
            if tables.has_table(run):
                rows = run.workspace.papers.filter(pk__in=[row["paper_id"] for row in run.message.extra["rows"]])
                papers |= {str(paper.pk): paper for paper in rows.order_by("title", "pk")}
        self.items = references.csl_items(papers.values())
        self._items = dict(zip(papers, self.items, strict=True))

    def item(self, citation: Citation) -> references.Item:
        return self._items[_identity(citation.paper_id, citation.title)]

    def key(self, paper_id: str) -> str:
        return self._items.get(paper_id, {}).get("id", "")


def locator(citation: Citation) -> str:
    """In the abbreviations that Pandoc reads. A note has no place in the paper."""
    if citation.is_note:
        return ""
    if citation.page_label:
        return f"p. {citation.page_label}"
    return f"sec. {citation.section}" if citation.section else ""


def cautions(citation: Citation) -> list[str]:
    applies = {
        _("team’s note"): citation.is_note,
        _("removed from the library"): citation.paper is None,
        _("retracted"): citation.paper is not None and citation.paper.retracted,
    }
    return [caution for caution, holds in applies.items() if holds]
