from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

HOUR = 3600


class SourcesConfig(AppConfig):
    name = "sources"
    verbose_name = _("Library")

    def ready(self) -> None:
        from citedrag import dispatch
        from citedrag.dispatch import watchdog
        from citedrag.workspaces.signals import workspace_cleared
        from sources import upkeep
        from sources.imports import jobs, schedules

        lost = "sources.imports.worker.on_lost"
        for task_type, handler in ((jobs.LIST_TASK, "list_job"), (jobs.WORK_TASK, "work_on_job")):
            # One scanned book may take a day, so what bounds a task is the time between two signs of progress.
            path = f"sources.imports.worker.{handler}"
            dispatch.register(task_type, path, queue="imports", time_limit=48 * HOUR, stall_limit=HOUR, on_lost=lost)
        retractions = "sources.imports.enrichment.mark_retractions"
        dispatch.register(schedules.RETRACTIONS_TASK, retractions, queue="imports", time_limit=6 * HOUR)
        watchdog.register(schedules.add_standing_schedule, HOUR)
        watchdog.register(schedules.run_due, 10)
        watchdog.register(upkeep.revive_jobs, 3)
        watchdog.register(upkeep.sweep_files, 3)
        watchdog.register(upkeep.forget_old_things, 600)
        workspace_cleared.connect(upkeep.clear)
