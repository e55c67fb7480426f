"""What the filter fields offer."""

from functools import cached_property
from typing import Any

from django.db.models import Count, F, Func
from django.utils.html import format_html_join
from django.utils.translation import gettext as _

from citedrag.workspaces.models import Workspace
from sources import item_types
from sources.search import Filters

MAX_SUGGESTIONS = 1000
MAX_LISTS_PER_FILTER = 20
PAPERS_NAMED = 3


class FilterChoices:
    """For library/_filters.html. Nothing is queried until a template asks."""

    def __init__(self, workspace: Workspace, filters: Filters) -> None:
        self.workspace = workspace
        self.filters = filters

    @property
    def narrowed(self) -> bool:
        """By one of the fields, rather than by a choice of papers."""
        return bool(self.filters.to_dict().keys() - {"paper_ids"})

    @property
    def lists(self) -> list[dict[str, Any]]:
        """A drop-down list for each value chosen, or one blank list, for each filter that has anything to offer."""
        types = self.workspace.papers.exclude(item_type="").values_list("item_type", flat=True).distinct()
        lists = []
        for name, label, used, word in (
            ("collections", _("Collection"), self._commonest("collections"), str),
            ("tags", _("Tag"), self._commonest("tags"), str),
            ("item_types", _("Type"), types, item_types.label),
        ):
            chosen = getattr(self.filters, name)[:MAX_LISTS_PER_FILTER]
            values = sorted({*used, *chosen}, key=str.casefold)
            for selected in (chosen or [None]) if values else ():
                options = ((value, " selected" * (value == selected), word(value)) for value in values)
                html = format_html_join("", '<option value="{}"{}>{}</option>', options)
                lists.append({"name": name, "label": label, "options": html})
        return lists

    @cached_property
    def paper_titles(self) -> list[str]:
        papers = self.workspace.papers.filter(pk__in=self.filters.paper_ids[:PAPERS_NAMED])
        return list(papers.values_list("title", flat=True))

    def _commonest(self, field: str) -> list[str]:
        values = self.workspace.papers.annotate(value=Func(F(field), function="unnest")).values("value")
        return [row["value"] for row in values.annotate(uses=Count("*")).order_by("-uses")[:MAX_SUGGESTIONS]]
