from django.apps import AppConfig
from django.conf import settings
from django.utils.translation import gettext_lazy as _


class RunsConfig(AppConfig):
    name = "runs"
    verbose_name = _("Questions and answers")

    def ready(self) -> None:
        from citedrag import dispatch
        from citedrag.dispatch import watchdog
        from citedrag.providers import keys
        from runs import lifecycle, pruning, receivers  # noqa: F401

        dispatch.register(
            "run",
            "runs.worker.execute",
            queue="answers",
            stall_limit=settings.RUN_STALL_LIMIT,
            on_lost=lifecycle.recover,
        )
        dispatch.register("prune_runs", pruning.prune, queue="answers")
        watchdog.register(pruning.queue_if_due, every_seconds=600)
        watchdog.register(keys.discard_expired, every_seconds=60)
