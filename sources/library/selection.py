"""Which papers the library's table shows, and which of them an action applies to."""

from django.db.models import Exists, F, Func, OrderBy, OuterRef, QuerySet, Value
from django.db.models.functions import Lower, NullIf
from django.http import QueryDict
from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.workspaces.models import Workspace
from sources.library import parameters
from sources.models import Paper, SourceItem
from sources.search import Filters

RETRACTED = "retracted"
DEFAULT_SORT = "-added"
SORT_KEYS: dict[str, Func | F] = {
    "title": Lower("title"),
    "authors": NullIf(Lower("authors"), Value("")),
    "year": F("year"),
    "added": F("created_at"),
}


def states() -> list[tuple[str, str]]:
    return [*((value, str(label)) for value, label in Paper.State.choices), (RETRACTED, _("Retracted"))]


def matching(workspace: Workspace, query: QueryDict) -> QuerySet[Paper]:
    papers = parameters.filters(query).papers(workspace)
    papers = papers.filter(parameters.all_words(query, "title", "authors", "venue", "doi", "arxiv_id", "citation_key"))
    if state := parameters.text(query, "state"):
        papers = papers.filter(retracted=True) if state == RETRACTED else papers.filter(state=state)
    if source := parameters.text(query, "source"):
        items = SourceItem.objects.filter(paper=OuterRef("pk"), source=parameters.identifier(source))
        papers = papers.filter(Exists(items))
    return papers


def sort_of(query: QueryDict) -> str:
    sort = parameters.text(query, "sort")
    return sort if sort.removeprefix("-") in SORT_KEYS else DEFAULT_SORT


def in_order(papers: QuerySet[Paper], sort: str) -> QuerySet[Paper]:
    key = SORT_KEYS[sort.removeprefix("-")]
    return papers.order_by(OrderBy(key, descending=sort.startswith("-"), nulls_last=True), "pk")


def selected(workspace: Workspace, form: QueryDict) -> QuerySet[Paper]:
    """The ticked rows; or, with `all_matching`, every paper that the table's own `query` finds."""
    if form.get("all_matching"):
        return matching(workspace, QueryDict(form.get("query")))
    if paper_ids := parameters.paper_ids(form):
        return Filters.from_dict({"paper_ids": paper_ids}).papers(workspace)
    raise Refusal("nothing_selected", _("No paper is selected. Tick at least one."))


def selected_ids(workspace: Workspace, form: QueryDict) -> list[str]:
    return [str(paper_id) for paper_id in selected(workspace, form).values_list("pk", flat=True)]
