"""What the filter fields offer."""

import re
from functools import cached_property

from django.db.models import Count, F, Func

from citedrag.workspaces.models import Workspace
from sources.search import Filters

MAX_SUGGESTIONS = 1000
PAPERS_NAMED = 3


class FilterChoices:
    """For library/_filters.html. Each list costs one query, and only if a template asks for it."""

    def __init__(self, workspace: Workspace, filters: Filters) -> None:
        self.workspace = workspace
        self.filters = filters

    @property
    def narrowed(self) -> bool:
        """By one of the fields, rather than by a choice of papers."""
        return bool(self.filters.to_dict().keys() - {"paper_ids"})

    @cached_property
    def collections(self) -> list[str]:
        return self._commonest("collections", self.filters.collections)

    @cached_property
    def tags(self) -> list[str]:
        return self._commonest("tags", self.filters.tags)

    @cached_property
    def item_types(self) -> list[tuple[str, str]]:
        used = self.workspace.papers.exclude(item_type="").values_list("item_type", flat=True).distinct()
        return [(each, item_type_label(each)) for each in sorted({*used, *self.filters.item_types})]

    @cached_property
    def paper_titles(self) -> list[str]:
        papers = self.workspace.papers.filter(pk__in=self.filters.paper_ids[:PAPERS_NAMED])
        return list(papers.values_list("title", flat=True))

    def _commonest(self, field: str, chosen: tuple[str, ...]) -> list[str]:
        values = self.workspace.papers.annotate(value=Func(F(field), function="unnest")).values("value")
        used = values.annotate(uses=Count("*")).order_by("-uses")[:MAX_SUGGESTIONS]
        return sorted({*(row["value"] for row in used), *chosen}, key=str.casefold)


def item_type_label(item_type: str) -> str:
    return re.sub("(?=[A-Z])", " ", item_type).capitalize()
