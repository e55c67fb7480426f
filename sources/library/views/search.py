"""The search page."""

import re
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from citedrag.workspaces.access import workspace_view
from citedrag.workspaces.models import Workspace
from sources.library import parameters
from sources.library.facets import FilterChoices
from sources.parsing.sentences import CJK
from sources.search import Filters

HITS = 20
EXCERPT_LENGTH = 420
LEAD_IN = 80  # characters shown before the first match
WORD = re.compile(rf"[{CJK}]|[^\W_{CJK}]+")


@workspace_view()
def search(request: HttpRequest, workspace: Workspace) -> HttpResponse:
    query, filters = parameters.text(request.GET, "q"), parameters.filters(request.GET)
    context = {
        "query": query,
        "has_papers": workspace.papers.exists(),
        "choices": FilterChoices(workspace, filters),
        "results": _results(workspace, query, filters) if query else [],
    }
    return render(request, "library/search.html", context)


def _results(workspace: Workspace, query: str, filters: Filters) -> list[dict[str, Any]]:
    from sources.search.query import search  # NumPy and the models stay out of a web process until it searches

    hits = search(workspace, query, filters, HITS)
    papers = {str(paper.pk): paper for paper in workspace.papers.filter(pk__in=[hit.paper_id for hit in hits])}
    return [{"hit": hit, "paper": papers.get(hit.paper_id), "excerpt": excerpt(hit.text, query)} for hit in hits]


def excerpt(text: str, query: str) -> SafeString:
    """The stretch of a passage that has the most of the query's words, with those marked."""
    from sources.search.terms import terms

    wanted = set(terms(query))
    matches = [word for word in WORD.finditer(text) if wanted.intersection(terms(word[0]))]

    def shown_from(start: int) -> list[re.Match[str]]:
        return [word for word in matches if start <= word.start() and word.end() <= start + EXCERPT_LENGTH]

    leads = (max(0, min(word.start(), len(text) - EXCERPT_LENGTH + LEAD_IN) - LEAD_IN) for word in matches)
    start = max([0, *leads], key=lambda lead: len({word[0].lower() for word in shown_from(lead)}))
    edges = [word.start() for word in WORD.finditer(text)]
    first = next((edge for edge in edges if edge >= start), start) if start else 0
    end = next((edge for edge in edges if edge >= start + EXCERPT_LENGTH), len(text))
    pieces, position = [], first
    for word in shown_from(start):
        pieces.append((text[position : word.start()], word[0]))
        position = word.end()
    marked = format_html_join("", "{}<mark>{}</mark>", pieces)
    return format_html("{}{}{}{}", "… " if first else "", marked, text[position:end], "…" if end < len(text) else "")
