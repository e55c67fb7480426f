from typing import Any

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

UPKEEP_TASK = "search.upkeep"


class SearchConfig(AppConfig):
    """Its hooks import late, since NumPy and tantivy would slow the start of every command."""

    name = "sources.search"
    verbose_name = _("Search")

    def ready(self) -> None:
        from citedrag import dispatch
        from citedrag.dispatch import watchdog
        from citedrag.workspaces.signals import workspace_cleared

        dispatch.register(UPKEEP_TASK, "sources.search.upkeep.run_task", queue="imports", time_limit=4 * 3600)
        watchdog.register(_sweep, 120)
        workspace_cleared.connect(_clear)


def _sweep() -> None:
    from sources.search import upkeep

    upkeep.sweep()


def _clear(workspace: Any, **_signal: Any) -> None:
    from sources.search import indexing

    indexing.clear(workspace)
