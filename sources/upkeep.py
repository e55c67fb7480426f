"""What the watchdog does for the library, and what clearing a workspace does to it."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import CharField, Exists, F, OuterRef
from django.db.models.functions import Cast, Now

from citedrag import dispatch
from citedrag.dispatch import tasks
from citedrag.workspaces.models import Workspace
from sources import files, holdings
from sources.imports import jobs, origins, schedules
from sources.models import Document, DocumentLink, ImportItem, ImportJob

KEEP_RETIRED = timedelta(hours=3)  # an answer being written may yet cite it
KEEP_FAILED_UPLOADS = timedelta(days=7)
ABANDONED_AFTER = timedelta(days=1)


def revive_jobs() -> None:
    """A job has no task while its scans wait for room, or if the process that listed it died."""
    served = jobs.open_tasks().filter(subject_id=Cast(OuterRef("pk"), CharField()))
    for job in ImportJob.objects.filter(~Exists(served), finished_at=None).select_related("workspace"):
        if job.status == ImportJob.Status.LISTING:
            if ImportJob.objects.filter(pk=job.pk, created_at__lt=Now() - ABANDONED_AFTER).exists():
                jobs.cancel(job)
            continue
        with transaction.atomic():
            if jobs.open_tasks().filter(subject_id=job.pk).exists():
                continue
            # With no task, an item can be running only if a worker claimed it just after losing its lease.
            job.items.filter(status=ImportItem.Status.RUNNING).update(status=ImportItem.Status.PENDING, claimed_by="")
            if jobs.second_pass_has_room() or job.items.filter(status="pending", second_pass=False).exists():
                dispatch.enqueue(jobs.WORK_TASK, job.id, workspace=job.workspace)


def sweep_files() -> None:
    files.sweep(batches=1)


def forget_old_things() -> None:
    from sources.connectors.zotero import snapshot  # only the watchdog needs it

    snapshot.expire()
    with transaction.atomic():
        retired = Document.objects.filter(status=Document.Status.RETIRED, retired_at__lt=Now() - KEEP_RETIRED)
        for key in holdings.referrers(Document):
            if key.null:  # citations
                retired = retired.exclude(Exists(key.model._base_manager.filter(**{key.name: OuterRef("pk")})))
        unused = dict(retired.values_list("id", "sha256")[:1000])
        Document.objects.filter(pk__in=unused).delete()
        files.discard(unused.values())
        jobs.release_files(
            ImportItem.objects.exclude(held_files=[]).filter(finished_at__lt=Now() - KEEP_FAILED_UPLOADS)
        )
    # A schedule would otherwise bury the imports that did something.
    idle = ImportJob.objects.filter(action=ImportJob.Action.REFRESH, finished_at__lt=Now() - ABANDONED_AFTER)
    idle.filter(
        ~Exists(ImportItem.objects.filter(job=OuterRef("pk"))), finished_at__lt=F("source__refreshed_at")
    ).delete()


def clear(workspace: Workspace, deleted: bool, **_signal: Any) -> None:
    """Sources keep their settings, but follow nothing, so that no refresh fills the workspace again."""
    tasks.withdraw(jobs.open_tasks().filter(workspace=workspace), "cancelled")
    jobs.drop_items(ImportItem.objects.filter(job__workspace=workspace))
    files.discard(workspace.documents.values_list("sha256", flat=True))
    DocumentLink.objects.filter(paper__workspace=workspace).delete()
    for rows in (workspace.import_jobs, workspace.papers, workspace.tombstones):
        rows.only("id").delete()
    workspace.sources.update(followed={}, cursor="", refreshed_at=None)
    for source in workspace.sources.all():
        origins.forget_cache(source)
    if deleted:
        schedules.forget(workspace.sources.all())
