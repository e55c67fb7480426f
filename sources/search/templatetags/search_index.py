from typing import Any

from django import template

from citedrag.workspaces.models import Workspace

register = template.Library()


@register.inclusion_tag("search/_progress.html")
def index_progress(workspace: Workspace) -> dict[str, Any]:
    from sources.search import upkeep

    return {"workspace": workspace, "entries": upkeep.progress(workspace)}
